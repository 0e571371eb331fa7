#include "targets/builtin/program.h"

#include "ir/base/error.h"
#include "ir/base/text.h"
#include "targets/worker/one_shot.h"

namespace tgauge::builtin {
namespace {

fs::path& installation_folder() {
  static fs::path folder;
  return folder;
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

}  // namespace tgauge::builtin
