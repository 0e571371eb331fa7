#include "backends/worker/serve.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "backends/builtin.h"
#include "backends/codegen/compilation.h"
#include "backends/cpu/jit.h"
#include "backends/cpu/launch.h"
#include "backends/gpu/runner.h"
#include "backends/interpreter/interpreter.h"
#include "backends/linked/host.h"
#include "backends/linked/registry.h"
#include "backends/run_error.h"
#include "backends/stages.h"
#include "backends/worker/messages.h"
#include "ir/base/error.h"
#include "lowering/pipeline.h"

namespace tgauge {
namespace {

bool send_frame(const Frame& frame) {
  const std::string bytes = encode_frame(frame);
  for (std::string_view unsent = bytes; !unsent.empty();) {
    const ssize_t count = send(kWorkerSocket, unsent.data(), unsent.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) unsent.remove_prefix(count);
  }
  return true;
}

/// Gives nothing once the parent has hung up. The parent sends one request at a time.
std::optional<Frame> receive_frame() {
  std::string received;
  std::array<char, 1 << 16> chunk;
  while (true) {
    const ssize_t count = recv(kWorkerSocket, chunk.data(), chunk.size(), 0);
    if (count == 0 || (count < 0 && errno != EINTR)) return std::nullopt;
    if (count > 0) received.append(chunk.data(), count);
    if (std::optional<Frame> frame = take_frame(received)) return frame;
  }
}

std::vector<Tensor> compile_and_run(const Request& request, gpu::Runner* gpu,
                                    Decisions& decisions) {
  const Case& subject = request.subject;
  LoweringOptions options = lowering_options(subject, *subject.contract, request.fault);
  options.parts = request.parts;
  options.log = &decisions;
  if (gpu != nullptr) {
    options.architecture = gpu->architecture();
    if (request.engine != kLoopsEngine)
      return gpu->run(subject, options, request.engine == kTimerEngine);
  }
  const loops::Program program = lower(subject.graph, options);
  const std::vector<Tensor> inputs = subject.graph.input_data();
  if (request.engine == kLoopsEngine) return loops::interpret(program, inputs);

  const cpu::Executable executable(program, subject.schedule.opt_level.value_or(kDefaultOptLevel),
                                   options.fault);
  if (request.engine == kCodeEngine) return cpu::launch(program, executable.entry(), inputs);
  invariant(request.engine == kTimerEngine, "a request names an unknown engine");
  const std::vector<double> seconds = cpu::time_runs(program, executable.entry(), inputs);
  return {Tensor::from_reals({DType::F64, {std::ssize(seconds)}}, seconds)};
}

RunResult answer(const Frame& request, gpu::Runner* gpu, Decisions& decisions) {
  try {
    return compile_and_run(decode_request(request), gpu, decisions);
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

[[noreturn]] void report_fatal_error(const char* reason) {
  send_frame(encode_reply(RunFailure{Verdict::CompileError, fmt::format("LLVM: {}", reason)}));
  std::_Exit(EXIT_FAILURE);
}

Responder host_pipeline(std::string_view target) {
  codegen::on_fatal_llvm_error(report_fatal_error);
  std::shared_ptr<gpu::Runner> gpu;
  if (const auto engine = gpu::parse_engine(target)) gpu = std::make_shared<gpu::Runner>(*engine);
  return [gpu](const Frame& request) {
    Decisions decisions;
    const RunResult result = answer(request, gpu.get(), decisions);
    return with_decisions(decisions, encode_reply(result));
  };
}

}  // namespace

int serve_worker(std::string_view target) {
  // Asked first, so that a user who runs this by hand has nothing written to their descriptor.
  int type = 0;
  socklen_t size = sizeof type;
  if (getsockopt(kWorkerSocket, SOL_SOCKET, SO_TYPE, &type, &size) < 0) {
    std::fputs("tgauge starts its own workers; there is no need to run one\n", stderr);
    return 2;
  }
  Responder respond;
  try {
    const LinkedTarget* linked = find_linked_target(target);
    respond = linked != nullptr ? host_linked_target(*linked, std::string(target))
                                : host_pipeline(target);
  } catch (const InputError& error) {
    send_frame({kCannotStart, error.what()});
    return 2;
  }
  for (Frame reply; send_frame(reply);) {
    const std::optional<Frame> request = receive_frame();
    if (!request) break;
    reply = respond(*request);
  }
  return EXIT_SUCCESS;
}

}  // namespace tgauge
