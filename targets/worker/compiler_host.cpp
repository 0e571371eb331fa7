#include "targets/worker/compiler_host.h"

#include "ir/base/error.h"
#include "targets/worker/requests.h"

namespace tgauge {
namespace {

Message reply_after(const RunOutput& attempt) {
  return std::move(reply_with(attempt.result).add_decisions(attempt.decisions));
}

}  // namespace

RunFailure out_of_memory() {
  return {Verdict::Unsupported,
          "the case needs more memory than the worker may use; raise --memory"};
}

Message CompilerHost::greeting() const { return greeting_with(compiler_->capabilities()); }

Message CompilerHost::reply_to(const Message& request) {
  // A compiler turns its own exceptions into failures. These come from a case that can't cross,
  // or from a mistake of ours, and neither is the compiler's fault.
  try {
    const bool has_program = request.kind() != kRun && request.kind() != kTime;
    return has_program ? use_compiler(request) : use_executable(request);
  } catch (const InputError& error) {
    return reply_with(RunFailure{Verdict::Unsupported, error.what()});
  } catch (const UnsupportedError& error) {
    return reply_with(RunFailure{Verdict::Unsupported, error.what()});
  } catch (const InternalError& error) {
    return std::move(Message(kBroken).add(kText, error.what()));
  } catch (const ProtocolError& error) {
    return std::move(Message(kBroken).add(kText, error.what()));
  } catch (const std::bad_alloc&) {
    return reply_with(out_of_memory());
  }
}

Message CompilerHost::use_executable(const Message& request) {
  if (executable_ == nullptr) return Message(kNothing);
  const Run run{request.tensors()};
  return reply_with(request.kind() == kTime ? executable_->time(run) : executable_->run(run));
}

Message CompilerHost::use_compiler(const Message& request) {
  executable_.reset();
  const ReceivedCase received(request);
  const Case& test_case = received.test_case;
  const std::string& verb = request.kind();
  if (verb == kRunOnce) return reply_after(compiler_->run_once(test_case, received.options()));
  if (verb == kSupports) {
    if (compiler_->supports(test_case)) return Message(kOk);
    return reply_with(RunFailure{Verdict::Unsupported, "the compiler declines the case"});
  }
  if (verb == kRunControl) {
    const std::optional<RunResult> control = compiler_->run_control(test_case, received.options());
    return control ? reply_with(*control) : Message(kNothing);
  }
  if (verb != kCompile) throw ProtocolError("unknown request " + in_quotes(verb));
  Compilation compiled = compiler_->compile(test_case, received.options());
  executable_ = std::move(compiled.executable);
  const RunResult result = compiled.failure ? RunResult(*compiled.failure) : RunResult();
  return std::move(
      reply_after({result, compiled.decisions}).add_flag(kDeferred, compiled.is_deferred));
}

}  // namespace tgauge
