#pragma once

#include "targets/compiler.h"
#include "targets/worker/requests.h"
#include "targets/worker/worker.h"

namespace tgauge {

/// A compiler that runs in a worker process, so that its crashes and hangs are verdicts.
/// compiler_host.h and python/host.py are the other end.
class WorkerCompiler : public Compiler {
 public:
  Compilation compile(const Case& test_case, const CompileOptions& options) override;
  RunOutput run_once(const Case& test_case, const CompileOptions& options) override;
  bool supports(const Case& test_case) override;
  std::optional<RunResult> run_control(const Case& test_case,
                                       const CompileOptions& options) override;

 protected:
  WorkerCompiler(Command command, std::chrono::milliseconds timeout, ProgramFormat format)
      : worker_(std::move(command), timeout), format_(format) {}

  Worker& worker() { return worker_; }
  const Worker& worker() const { return worker_; }

 private:
  class HeldExecutable;

  /// Sends a request with a program, which makes the worker drop the executable that it holds.
  Message send_program(const Message& request, std::chrono::milliseconds timeout);
  Message ask(std::string_view verb, const Case& test_case, const CompileOptions& options);
  /// A reply that is malformed becomes a crash.
  RunOutput read(const Message& reply);

  Worker worker_;
  ProgramFormat format_;
  /// How many programs have been sent. The worker can only hold the last.
  int64_t programs_ = 0;
};

}  // namespace tgauge
