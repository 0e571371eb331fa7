#pragma once

#include <functional>
#include <memory>
#include <string>

#include "targets/target.h"

namespace tgauge {

/// A compiler that another project links into a program together with Tensorgauge.
struct LinkedTarget {
  /// What `--target` calls it.
  std::string name;
  /// Its line in `list targets`.
  std::string summary;
  /// `argument` is what follows the colon of `--target NAME:ARGUMENT`. Throw to refuse it.
  /// Each job makes two objects: one in a worker process, where all that compiles or runs a case is
  /// called, and one in the main process, which only answers the const members.
  std::function<std::unique_ptr<Target>(const std::string& argument)> make;
};

}  // namespace tgauge
