#include "targets/linked/calls.h"

#include "ir/json/case_json.h"

namespace tgauge::linked {
namespace {

constexpr const char* kDeclined = "the target declines the case";
/// The member, the case and its ONNX source. The kept parts follow.
constexpr ptrdiff_t kFixedFields = 3;

}  // namespace

Frame encode_call(MemberCall call) {
  Case& subject = call.subject;
  subject.recorded.reset();  // A compiler never sees an answer.
  Frame frame{std::string(1, static_cast<char>(call.member)), case_text(subject, Reader::Program),
              subject.onnx_source ? *subject.onnx_source : ""};
  frame.insert(frame.end(), call.kept.begin(), call.kept.end());
  return frame;
}

MemberCall decode_call(const Frame& frame) {
  if (std::ssize(frame) < kFixedFields) throw ProtocolError("a call needs a member and a case");
  MemberCall call{static_cast<Member>(frame[0][0]), parse_case(frame[1]),
                  Parts(frame.begin() + kFixedFields, frame.end())};
  if (!frame[2].empty()) call.subject.onnx_source = std::make_shared<const std::string>(frame[2]);
  return call;
}

RunResult declined() { return RunFailure{Verdict::Unsupported, kDeclined}; }

bool is_declined(const RunResult& result) {
  const auto* failure = std::get_if<RunFailure>(&result);
  return failure != nullptr && failure->message == kDeclined;
}

}  // namespace tgauge::linked
