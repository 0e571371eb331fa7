#include "cli/command_line.h"

#include <fmt/core.h>

#include <csignal>
#include <new>

#include "cli/commands/commands.h"
#include "ir/base/error.h"
#include "judge/admission/referee.h"
#include "reference/dense/memory.h"
#include "targets/builtin/program.h"
#include "targets/linked/client.h"
#include "targets/linked/host.h"
#include "targets/linked/registry.h"

namespace tgauge::cli {
namespace {

Exit complain(Exit status, const char* prefix, const char* message) {
  std::fprintf(stderr, "tgauge: %s%s\n", prefix,
               message);  // NOLINT(modernize-use-std-print): this can't throw
  return status;
}

Exit run(int argc, char** argv, const std::vector<LinkedTarget>& targets) {
  try {
    for (const LinkedTarget& target : targets) link_target(target);
    if (argc >= 2 && argv[1] == kLinkedWorkerCommand)
      return static_cast<Exit>(serve_linked(argc > 2 ? argv[2] : ""));
    reference::keep_freed_memory();
    // A limit on the size of files is then an error like a full disk, and not the end.
    std::signal(SIGXFSZ, SIG_IGN);
    if (argc == 2 && argv[1] == judge::Referee::kCommand)
      return static_cast<Exit>(judge::Referee::serve());
    return parse_and_run(argc, argv, define_commands);
  } catch (const InputError& error) {
    return complain(Exit::BadInput, "", error.what());
  } catch (const Undefined& error) {
    return complain(error.certain ? Exit::BadInput : Exit::Inconclusive, "", error.what());
  } catch (const UnsupportedError& error) {
    return complain(Exit::BadInput, "unsupported: ", error.what());
  } catch (const fs::filesystem_error& error) {
    return complain(Exit::BadInput, "", error.what());
  } catch (const std::bad_alloc&) {
    return complain(Exit::BadInput, "", kOutOfMemory);
  } catch (const std::exception& error) {
    return complain(Exit::ToolFailure, "internal error; please report it: ", error.what());
  }
}

}  // namespace
}  // namespace tgauge::cli

int tgauge::run_command_line(int argc, char** argv, const std::vector<LinkedTarget>& targets,
                             const char* program_folder) {
  builtin::set_installation_folder(program_folder);
  return static_cast<int>(cli::run(argc, argv, targets));
}
