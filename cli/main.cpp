#include <fmt/core.h>

#include <new>

#include "backends/worker/serve.h"
#include "cli/commands/commands.h"
#include "ir/base/error.h"

namespace tgauge::cli {
namespace {

Exit complain(Exit status, const char* prefix, const char* message) {
  std::fprintf(stderr, "tgauge: %s%s\n", prefix,
               message);  // NOLINT(modernize-use-std-print): this can't throw
  return status;
}

Exit run(int argc, char** argv) {
  try {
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

int main(int argc, char** argv) {
  if (argc >= 2 && std::string_view(argv[1]) == "worker")
    return tgauge::serve_worker(argc > 2 ? argv[2] : "");
  return static_cast<int>(tgauge::cli::run(argc, argv));
}
