#pragma once

#include "backends/target.h"
#include "backends/worker/frame.h"

namespace tgauge {

/// One case for the built-in pipeline.
struct Request {
  /// "loops" or "cpu".
  std::string engine;
  std::string fault;
  /// It has a contract.
  Case subject;
  /// The simplifier's rules that may run, if not all.
  std::optional<std::vector<std::string>> rules;
};

Frame encode_request(const Request& request);
Request decode_request(const Frame& frame);

/// Adds the tensor's dtype, shape and bytes.
void append_tensor(Frame& frame, const Tensor& tensor);

/// Every kind of worker replies in this form.
Frame encode_reply(const RunResult& result);
/// Throws `ProtocolError` for a frame that is no reply.
RunResult decode_reply(Frame frame);

}  // namespace tgauge
