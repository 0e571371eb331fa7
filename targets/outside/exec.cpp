#include "targets/outside/exec.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "ir/base/error.h"
#include "targets/outside/exchange.h"
#include "targets/outside/reproducer.h"
#include "targets/run_error.h"
#include "targets/worker/one_shot.h"
#include "targets/worker/requests.h"

namespace tgauge {
namespace {

std::string content_hash(const fs::path& program) {
  std::ostringstream content;
  content << std::ifstream(program, std::ios::binary).rdbuf();
  return fmt::format("{:016x}", std::hash<std::string_view>()(content.view()));
}

std::string declared_version() {
  const char* version = std::getenv("TGAUGE_EXEC_VERSION");
  return printable(version != nullptr ? version : "");
}

class UsersProgram final : public OneStepCompiler {
 public:
  UsersProgram(TargetOptions options, std::string program)
      : options_(std::move(options)), program_(std::move(program)) {
    const std::string hash = content_hash(program_);
    const std::string version = declared_version();
    // The program may only be a wrapper, so its hash alone doesn't identify the compiler.
    declare({.default_contract = contract_named("portable"),
             .version = version.empty() ? hash : version,
             .revision = version.empty() ? "" : hash,
             .has_gaps = true,
             .reads_onnx = true});
  }

  RunOutput run_once(const Case& test_case, const CompileOptions& options) override {
    const Exchange files(test_case);
    try {
      const Ending ending = run_to_end(
          Command::under(options_, {program_, files.model(), files.inputs(), files.outputs()}),
          {options.at_most(options_.timeout)});
      if (ending.status == 0) return {files.answer()};
      return {failure_of_program(ending, without_folder(ending.printed, files.folder()))};
    } catch (const RunError& error) {
      return {error.failure()};
    } catch (const std::system_error& error) {
      reject("can't start {}; if it is a script, check its #! line: {}", in_quotes(program_),
             error.what());
    }
  }

  Files reproducer(const Case& test_case, const Outcome& outcome) const override {
    const Harness harness{standalone_source("harnesses/program.py"),
                          "through(" + python_literal(program_) + ")",
                          model_in(ProgramFormat::Onnx, test_case), options_.timeout};
    return {{"repro.py", reproducer_script(harness, test_case, outcome)}};
  }

 private:
  TargetOptions options_;
  std::string program_;
};

}  // namespace

std::unique_ptr<Compiler> start_users_program(const TargetOptions& options) {
  return std::make_unique<UsersProgram>(
      options, users_program(options.argument(), "write the target as exec:PROGRAM"));
}

}  // namespace tgauge
