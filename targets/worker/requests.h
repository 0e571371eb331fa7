#pragma once

#include "targets/compiler.h"
#include "targets/worker/message.h"

/// The requests that every compiler's worker answers, whatever its language.
namespace tgauge {

/// Compiles the request's program, and holds the executable.
inline constexpr std::string_view kCompile = "compile";
/// Runs the held executable on the request's tensors.
inline constexpr std::string_view kRun = "run";
/// Times the held executable on the request's tensors.
inline constexpr std::string_view kTime = "time";
// These three take a program and its inputs, and hold nothing afterwards.
inline constexpr std::string_view kRunOnce = "run once";
inline constexpr std::string_view kSupports = "supports";
inline constexpr std::string_view kRunControl = "run control";

/// The reply to `kRun` or `kTime` from a worker that holds no executable, and to `kRunControl` from
/// a compiler that has no such run.
inline constexpr std::string_view kNothing = "nothing";
/// The reply of a worker in which Tensorgauge itself failed. That is no verdict on the compiler.
inline constexpr std::string_view kBroken = "broken";
/// Marks the reply to `kCompile` from a compiler that has no separate compile step.
inline constexpr std::string_view kDeferred = "deferred";

/// How a worker reads programs.
enum class ProgramFormat : uint8_t {
  /// A case file with just the graph, its inputs, its schedule and its contract.
  Graph,
  /// The same, with the rest of the case and the ONNX model that it came from.
  WholeCase,
  Onnx,
  /// The JSON of outside/translated.h.
  Translated,
};

/// The bytes that a worker of the format `Onnx` or `Translated` compiles.
std::string model_in(ProgramFormat format, const Case& test_case);

/// A request that holds the case's program. A compiler never sees a recorded answer.
Message request_for(std::string_view verb, ProgramFormat format, const Case& test_case,
                    const CompileOptions& options);

/// Ends a request with what a worker of the format `Onnx` or `Translated` reads.
void add_model(Message& request, ProgramFormat format, const Case& test_case);

/// What a worker of the format `Graph` or `WholeCase` reads from such a request.
struct ReceivedCase {
  explicit ReceivedCase(const Message& request);

  CompileOptions options() const { return {*test_case.contract, only ? &*only : nullptr}; }

  Case test_case;
  std::optional<Parts> only;
};

/// The greeting of a worker with these capabilities. It names the contract, and doesn't spell it
/// out.
Message greeting_with(const Capabilities& capabilities);
/// `known`, with what the greeting declares.
Capabilities declared_in(const Message& greeting, Capabilities known = {});

}  // namespace tgauge
