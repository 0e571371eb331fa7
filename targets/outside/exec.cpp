#include "targets/outside/exec.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "ir/base/error.h"
#include "ir/onnx/export.h"
#include "targets/outside/exchange.h"
#include "targets/outside/reproducer.h"
#include "targets/run_error.h"
#include "targets/worker/one_shot.h"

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

class ExecTarget final : public Target {
 public:
  ExecTarget(TargetOptions options, std::string program)
      : options_(std::move(options)),
        program_(std::move(program)),
        hash_(content_hash(program_)),
        version_(declared_version()) {}

  RunResult run(const Case& subject, const Contract& /*contract*/) override {
    const Exchange files(subject);
    try {
      const Ending ending = run_to_end(
          Command::under(options_, {program_, files.model(), files.inputs(), files.outputs()}),
          {time_limit(options_.timeout)});
      if (ending.status == 0) return files.answer();
      return failure_of_program(ending, without_folder(ending.printed, files.folder()));
    } catch (const RunError& error) {
      return error.failure();
    } catch (const std::system_error& error) {
      reject("can't start {}; if it is a script, check its #! line: {}", in_quotes(program_),
             error.what());
    }
  }

  const Contract& default_contract() const override { return contract_named("portable"); }
  std::string version() const override { return version_.empty() ? hash_ : version_; }
  /// The program may only be a wrapper, so its hash alone doesn't identify the compiler.
  std::string revision() const override { return version_.empty() ? "" : hash_; }
  bool has_gaps() const override { return true; }
  bool reads_onnx() const override { return true; }

  Files reproducer(const Case& subject, const Outcome& outcome) const override {
    const Harness harness{
        standalone_source("harnesses/program.py"), "through(" + python_literal(program_) + ")",
        subject.onnx_source ? *subject.onnx_source : model_bytes(subject), options_.timeout};
    return {{"repro.py", reproducer_script(harness, subject, outcome)}};
  }

 private:
  TargetOptions options_;
  std::string program_;
  std::string hash_;
  std::string version_;
};

}  // namespace

std::unique_ptr<Target> make_exec_target(const TargetOptions& options) {
  return std::make_unique<ExecTarget>(
      options, users_program(options.argument(), "write the target as exec:PROGRAM"));
}

}  // namespace tgauge
