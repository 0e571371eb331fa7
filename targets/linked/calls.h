#pragma once

#include "targets/target.h"
#include "targets/worker/frame.h"

/// How a call of a linked target's member crosses to its worker.
namespace tgauge::linked {

enum class Member : uint8_t { Run, RunOnly, RunControl, Time, Supports };

struct MemberCall {
  Member member;
  /// It has a contract.
  Case subject;
  Parts kept;
};

Frame encode_call(MemberCall call);
MemberCall decode_call(const Frame& frame);

/// The reply of a member that answers "nothing" or "no".
RunResult declined();
bool is_declined(const RunResult& result);

}  // namespace tgauge::linked
