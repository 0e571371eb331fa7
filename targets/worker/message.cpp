#include "targets/worker/message.h"

#include <cstring>

#include "ir/base/error.h"
#include "ir/base/text.h"

namespace tgauge {
namespace {

std::string_view packed(const Shape& shape) {
  return {reinterpret_cast<const char*>(shape.data()), shape.size() * sizeof(int64_t)};
}

Shape unpacked(const std::string& bytes) {
  require(bytes.size() % sizeof(int64_t) == 0, "a shape is not a list of 64-bit integers");
  Shape shape(bytes.size() / sizeof(int64_t));
  if (!shape.empty()) std::memcpy(shape.data(), bytes.data(), bytes.size());
  return shape;
}

/// What `read` rejects is the other side's mistake, and not the user's.
template <class Read>
auto blaming_the_sender(Read read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw ProtocolError(error.what());
  }
}

}  // namespace

Message Message::from_frame(Frame frame) {
  if (frame.size() % 2 == 0)
    throw ProtocolError("a message needs a kind, and a value for each key");
  Message message;
  message.frame_ = std::move(frame);
  return message;
}

Message Message::from_bytes(std::string bytes) {
  return from_frame(take_frame(bytes).value_or(Frame()));
}

Message& Message::add(std::string_view key, std::string_view value) {
  invariant(tail_ == nullptr, "a message has a field after its last");
  frame_.emplace_back(key);
  frame_.emplace_back(value);
  return *this;
}

Message& Message::end_with(std::string_view key, std::shared_ptr<const std::string> value) {
  add(key).tail_ = std::move(value);
  return *this;
}

Message& Message::add_each(std::string_view key, const std::vector<std::string>& values) {
  for (const std::string& value : values) add(key, value);
  return *this;
}

const std::string* Message::find(std::string_view key) const {
  for (size_t i = 1; i < frame_.size(); i += 2) {
    if (frame_[i] == key) return &frame_[i + 1];
  }
  return nullptr;
}

const std::string& Message::get(std::string_view key) const {
  if (const std::string* value = find(key)) return *value;
  throw ProtocolError(fmt::format("{} needs the field {}", in_quotes(kind()), in_quotes(key)));
}

std::vector<std::string> Message::all(std::string_view key) const {
  std::vector<std::string> values;
  for (size_t i = 1; i < frame_.size(); i += 2) {
    if (frame_[i] == key) values.push_back(frame_[i + 1]);
  }
  return values;
}

Message& Message::add_tensors(const std::vector<Tensor>& tensors) {
  for (const Tensor& tensor : tensors) {
    add("dtype", to_string(tensor.dtype()));
    add("dims", packed(tensor.shape()));
    add("bytes", tensor.bytes());
  }
  return *this;
}

std::vector<Tensor> Message::tensors() const {
  return blaming_the_sender([&] {
    const std::vector<std::string> dtypes = all("dtype");
    const std::vector<std::string> dims = all("dims");
    std::vector<std::string> bytes = all("bytes");
    require(dtypes.size() == dims.size() && dims.size() == bytes.size(),
            "a tensor needs a dtype, a shape and its bytes");
    std::vector<Tensor> tensors;
    tensors.reserve(bytes.size());
    for (size_t i = 0; i < bytes.size(); ++i)
      tensors.emplace_back(TensorType{parse_dtype(dtypes[i]), unpacked(dims[i])},
                           std::move(bytes[i]));
    return tensors;
  });
}

Message& Message::add_decisions(const Decisions& decisions) {
  for (const auto& [part, step, refusal] : decisions)
    add("decision", part).add("step", step).add("refusal", refusal);
  return *this;
}

Decisions Message::decisions() const {
  std::vector<std::string> parts = all("decision");
  std::vector<std::string> steps = all("step");
  std::vector<std::string> refusals = all("refusal");
  if (parts.size() != steps.size() || steps.size() != refusals.size())
    throw ProtocolError("a decision needs a part, a step and a refusal");
  Decisions decisions;
  decisions.reserve(parts.size());
  for (size_t i = 0; i < parts.size(); ++i)
    decisions.push_back({std::move(parts[i]), std::move(steps[i]), std::move(refusals[i])});
  return decisions;
}

Message reply_with(const RunResult& result) {
  if (const auto* failure = std::get_if<RunFailure>(&result))
    return std::move(Message(to_string(failure->verdict)).add(kText, failure->message));
  return std::move(Message(kOk).add_tensors(std::get<std::vector<Tensor>>(result)));
}

RunResult result_in(const Message& reply) {
  if (reply.kind() == kOk) return reply.tensors();
  return blaming_the_sender([&] {
    const Verdict verdict = parse_verdict(reply.kind());
    require(is_finding(verdict) || verdict == Verdict::Unsupported, "{} is no failure",
            reply.kind());
    return RunFailure{verdict, reply.get(kText)};
  });
}

}  // namespace tgauge
