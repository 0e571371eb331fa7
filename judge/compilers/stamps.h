#pragma once

#include "judge/rules.h"

/// Digests of the names, sizes and times of the files that compilers use beside their own.
namespace tgauge::judge {

/// Of the kit and the mounts, less the `secrets` that the sandbox hides in them.
std::string stamp_of(const Surroundings& surroundings, const std::vector<fs::path>& secrets);

/// Of the machine's programs and libraries.
std::string stamp_of_system();

}  // namespace tgauge::judge
