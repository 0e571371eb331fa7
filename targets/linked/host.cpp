#include "targets/linked/host.h"

#include "ir/base/error.h"
#include "targets/linked/calls.h"
#include "targets/worker/messages.h"

namespace tgauge {
namespace {

using linked::declined;
using linked::Member;
using linked::MemberCall;

RunResult dispatch(Target& target, const MemberCall& call) {
  const Case& subject = call.subject;
  const Contract& contract = *subject.contract;
  switch (call.member) {
    case Member::Run: return target.run(subject, contract);
    case Member::RunOnly: return target.run_only(subject, contract, call.kept);
    case Member::RunControl: return target.run_control(subject).value_or(declined());
    case Member::Time: return target.time(subject, contract).value_or(declined());
    case Member::Supports: return target.supports(subject) ? RunResult() : declined();
  }
  broken("a call names an unknown member");
}

RunResult result_of(Target& target, const Frame& request) {
  std::optional<MemberCall> call;
  try {
    call = linked::decode_call(request);
    return dispatch(target, *call);
  } catch (const UnsupportedError& error) {
    return RunFailure{Verdict::Unsupported, error.what()};
  } catch (const std::exception& error) {
    // A case too large to cross is not the compiler's fault.
    if (!call) return RunFailure{Verdict::Unsupported, error.what()};
    return RunFailure{Verdict::Crash, fmt::format("the target threw: {}", error.what())};
  }
}

}  // namespace

Responder host_linked_target(const LinkedTarget& linked, const std::string& name) {
  std::shared_ptr<Target> target;
  try {
    target = linked.make(TargetOptions{name}.argument());
  } catch (const std::exception& error) {
    reject("the target {} can't start: {}", in_quotes(name), error.what());
  }
  require(target != nullptr, "the target {} can't start: its `make` gave null", in_quotes(name));
  return [target](const Frame& request) {
    const RunResult result = result_of(*target, request);
    return with_decisions(target->decisions(), encode_reply(result));
  };
}

}  // namespace tgauge
