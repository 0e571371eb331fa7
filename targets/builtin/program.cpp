#include "targets/builtin/program.h"

#include <fcntl.h>

#include "ir/base/error.h"
#include "ir/base/text.h"
#include "targets/worker/one_shot.h"

namespace tgauge::builtin {
namespace {

fs::path& installation_folder() {
  static fs::path folder;
  return folder;
}

/// Its number is above those on which a child gets its own descriptors.
Descriptor opened(const std::string& path) {
  constexpr int kLeastNumber = 10;
  const Descriptor low(open(path.c_str(), O_PATH | O_CLOEXEC));
  Descriptor high(fcntl(low.get(), F_DUPFD_CLOEXEC, kLeastNumber));
  require(high.get() >= 0, "can't open {}; check its permissions", in_quotes(path));
  return high;
}

}  // namespace

void set_installation_folder(fs::path folder) { installation_folder() = std::move(folder); }

std::string program_path() {
  const fs::path beside = fs::read_symlink(kThisProgram).replace_filename(kProgramName);
  // A name without a folder is looked up on PATH.
  for (const fs::path& place :
       {beside, installation_folder() / kProgramName, fs::path(kProgramName)}) {
    if (std::optional<std::string> found = find_program(place)) return std::move(*found);
  }
  reject(
      "this needs the built-in compiler, but there is no {}; copy it there from Tensorgauge's "
      "build folder, or build with -DTGAUGE_BUILTIN=ON",
      in_quotes(beside.string()));
}

Command worker_command(const TargetOptions& options) {
  static const std::string path = program_path();
  static const Descriptor program = opened(path);
  Command command = Command::under(options, {path, options.name, options.fault});
  command.file = fmt::format("/proc/self/fd/{}", program.get());
  return command;
}

}  // namespace tgauge::builtin
