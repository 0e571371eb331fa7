#pragma once

#include <string>
#include <string_view>

#include "ir/base/files.h"
#include "targets/worker/process.h"

/// The built-in compiler is a program of its own, so that no other process loads LLVM or isl.
namespace tgauge::builtin {

inline constexpr std::string_view kProgramName = "tgauge-builtin";

/// Makes `program_path` look in this folder too. Call it before any thread starts.
void set_installation_folder(fs::path folder);

/// Looks beside the running program, in the installation's folder, and on PATH. Rejects its
/// absence.
std::string program_path();

/// Starts a worker for the target and the fault in `options`. The program is opened once, so every
/// worker of this process is the same compiler, even if its file is rebuilt or removed meanwhile.
Command worker_command(const TargetOptions& options);

}  // namespace tgauge::builtin
