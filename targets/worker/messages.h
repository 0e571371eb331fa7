#pragma once

#include "targets/target.h"
#include "targets/worker/frame.h"

namespace tgauge {

inline constexpr const char* kLoopsEngine = "loops";
/// For the CPU, or for the GPU that the worker was started with.
inline constexpr const char* kCodeEngine = "code";
/// Compiles as "code" does, and replies with the times of its runs.
inline constexpr const char* kTimerEngine = "timer";

/// In front of a request: only compile it, and keep the result.
inline constexpr const char* kCompileVerb = "compile";
/// In front of a request: run what was kept, if anything was, on its inputs.
inline constexpr const char* kAgainVerb = "again";

/// A worker sends this and the reason, in the place of being ready.
inline constexpr const char* kCannotStart = "cannot start";

/// One case for the built-in pipeline.
struct Request {
  std::string engine;
  std::string fault;
  /// It has a contract.
  Case subject;
  /// The optional parts that may run, if not all.
  std::optional<Parts> parts;
};

Frame encode_request(const Request& request);
Request decode_request(const Frame& frame);

/// Adds the tensor's dtype, shape and bytes.
void append_tensor(Frame& frame, const Tensor& tensor);

/// Every kind of worker replies in this form.
Frame encode_reply(const RunResult& result);
/// Throws `ProtocolError` for a frame that is no reply.
RunResult decode_reply(Frame frame);

/// Puts the decisions in front of a reply.
Frame with_decisions(const Decisions& decisions, Frame reply);
/// Takes them off again, if it has any.
Decisions take_decisions(Frame& reply);

}  // namespace tgauge
