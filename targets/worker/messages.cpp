#include "targets/worker/messages.h"

#include <cstring>

#include "ir/base/error.h"
#include "ir/json/case_json.h"

namespace tgauge {
namespace {

constexpr std::string_view kSuccess = "ok";
constexpr std::string_view kDecision = "decision";
constexpr size_t kFieldsPerTensor = 3;
constexpr size_t kFieldsPerDecision = 4;

std::string packed(const Shape& shape) {
  return {reinterpret_cast<const char*>(shape.data()), shape.size() * sizeof(int64_t)};
}

Shape unpacked(const std::string& bytes) {
  require(bytes.size() % sizeof(int64_t) == 0, "a shape is not a list of 64-bit integers");
  Shape shape(bytes.size() / sizeof(int64_t));
  if (!shape.empty()) std::memcpy(shape.data(), bytes.data(), bytes.size());
  return shape;
}

RunFailure decode_failure(Frame frame) {
  require(frame.size() == 2, "a failure needs a verdict and a message");
  const Verdict verdict = parse_verdict(frame[0]);
  require(is_finding(verdict) || verdict == Verdict::Unsupported, "{} is no failure", frame[0]);
  return {verdict, std::move(frame[1])};
}

std::vector<Tensor> decode_outputs(Frame frame) {
  require(frame.size() % kFieldsPerTensor == 1, "a tensor needs a dtype, a shape and its bytes");
  std::vector<Tensor> outputs;
  for (size_t i = 1; i < frame.size(); i += kFieldsPerTensor) {
    outputs.emplace_back(TensorType{parse_dtype(frame[i]), unpacked(frame[i + 1])},
                         std::move(frame[i + 2]));
  }
  return outputs;
}

}  // namespace

Frame encode_request(const Request& request) {
  Frame frame{request.engine, request.fault, case_text(request.subject, Reader::Program)};
  if (!request.parts) return frame;
  frame.emplace_back("only");
  frame.insert(frame.end(), request.parts->begin(), request.parts->end());
  return frame;
}

Request decode_request(const Frame& frame) {
  if (frame.size() < 3) throw ProtocolError("a request needs an engine, a fault and a case");
  Request request{frame[0], frame[1], parse_case(frame[2])};
  if (frame.size() > 3) request.parts.emplace(frame.begin() + 4, frame.end());
  if (!request.subject.contract) throw ProtocolError("a request's case needs a contract");
  return request;
}

void append_tensor(Frame& frame, const Tensor& tensor) {
  frame.emplace_back(to_string(tensor.dtype()));
  frame.push_back(packed(tensor.shape()));
  frame.emplace_back(tensor.bytes());
}

Frame encode_reply(const RunResult& result) {
  if (const auto* failure = std::get_if<RunFailure>(&result)) {
    return {std::string(to_string(failure->verdict)), failure->message};
  }
  Frame frame{std::string(kSuccess)};
  for (const Tensor& output : std::get<std::vector<Tensor>>(result)) append_tensor(frame, output);
  return frame;
}

RunResult decode_reply(Frame frame) {
  try {
    if (!frame.empty() && frame.front() == kSuccess) return decode_outputs(std::move(frame));
    return decode_failure(std::move(frame));
  } catch (const InputError& error) {
    throw ProtocolError(error.what());
  }
}

Frame with_decisions(const Decisions& decisions, Frame reply) {
  Frame frame;
  for (const auto& [part, step, refusal] : decisions)
    frame.insert(frame.end(), {std::string(kDecision), part, step, refusal});
  std::ranges::move(reply, std::back_inserter(frame));
  return frame;
}

Decisions take_decisions(Frame& reply) {
  Decisions decisions;
  size_t next = 0;
  for (; next + kFieldsPerDecision <= reply.size() && reply[next] == kDecision;
       next += kFieldsPerDecision)
    decisions.push_back({reply[next + 1], reply[next + 2], reply[next + 3]});
  reply.erase(reply.begin(), reply.begin() + static_cast<ptrdiff_t>(next));
  return decisions;
}

}  // namespace tgauge
