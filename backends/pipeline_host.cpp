#include "backends/pipeline_host.h"

#include "backends/builtin.h"
#include "backends/cpu/jit.h"
#include "backends/cpu/launch.h"
#include "backends/gpu/runner.h"
#include "backends/interpreter/interpreter.h"
#include "backends/stages.h"
#include "ir/base/error.h"
#include "lowering/pipeline.h"
#include "targets/run_error.h"
#include "targets/worker/messages.h"

namespace tgauge {
namespace {

using Tensors = std::vector<Tensor>;
using Compiled = std::function<Tensors(const Tensors& inputs)>;

Compiled compile(const Request& request, gpu::Runner* gpu, Decisions& decisions) {
  const Case& subject = request.subject;
  LoweringOptions options = lowering_options(subject, *subject.contract, request.fault);
  options.parts = request.parts;
  options.log = &decisions;
  if (gpu != nullptr) options.architecture = gpu->architecture();
  if (request.engine == kLoopsEngine) {
    return [program = lower(subject.graph, options)](const Tensors& inputs) {
      return loops::interpret(program, inputs);
    };
  }
  const bool is_timed = request.engine == kTimerEngine;
  invariant(is_timed || request.engine == kCodeEngine, "a request names an unknown engine");
  if (gpu != nullptr) return gpu->compile(subject, options, is_timed);
  const int level = subject.schedule.opt_level.value_or(kDefaultOptLevel);
  loops::Program program = lower(subject.graph, options);
  const auto code = std::make_shared<cpu::Executable>(program, level, options.fault);
  return [=, program = std::move(program)](const Tensors& inputs) -> Tensors {
    if (!is_timed) return cpu::launch(program, code->entry(), inputs);
    const std::vector<double> seconds = cpu::time_runs(program, code->entry(), inputs);
    return {Tensor::from_reals({DType::F64, {std::ssize(seconds)}}, seconds)};
  };
}

class PipelineHost {
 public:
  explicit PipelineHost(std::string_view target) {
    if (const auto engine = gpu::parse_engine(target))
      gpu_ = std::make_shared<gpu::Runner>(*engine);
  }

  Frame operator()(const Frame& request) {
    Decisions decisions;
    const RunResult result = answer(request, decisions);
    return with_decisions(decisions, encode_reply(result));
  }

 private:
  Tensors carry_out(const Frame& frame, Decisions& decisions) {
    const std::string verb = frame.empty() ? "" : frame.front();
    const bool has_verb = verb == kCompileVerb || verb == kAgainVerb;
    const Request request =
        decode_request(has_verb ? Frame(frame.begin() + 1, frame.end()) : frame);
    if (verb != kAgainVerb) kept_ = nullptr;  // There can be only one program's code.
    if (!has_verb)
      return compile(request, gpu_.get(), decisions)(request.subject.graph.input_data());
    if (kept_ == nullptr) kept_ = compile(request, gpu_.get(), decisions);
    return verb == kAgainVerb ? kept_(request.subject.graph.input_data()) : Tensors();
  }

  RunResult answer(const Frame& request, Decisions& decisions) {
    try {
      return carry_out(request, decisions);
    } catch (const RunError& error) {
      return error.failure();
    } catch (const UnsupportedError& error) {
      return RunFailure{Verdict::Unsupported, error.what()};
    } catch (const std::bad_alloc&) {
      return RunFailure{Verdict::Unsupported,
                        "the case needs more memory than the worker may use; raise --memory"};
    } catch (const std::exception& error) {
      return RunFailure{Verdict::CompileError, error.what()};
    }
  }

  std::shared_ptr<gpu::Runner> gpu_;
  Compiled kept_;
};

}  // namespace

Responder host_pipeline(std::string_view target) { return PipelineHost(target); }

}  // namespace tgauge
