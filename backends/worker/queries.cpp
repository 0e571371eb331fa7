#include "backends/worker/queries.h"

#include "backends/sketch/sketch.h"
#include "backends/stages.h"
#include "ir/base/error.h"
#include "ir/graph/naming.h"
#include "ir/json/case_json.h"
#include "ir/json/schedule_json.h"
#include "lowering/pipeline.h"

namespace tgauge::builtin {
namespace {

Message with_text(std::string_view text, std::string_view kind = kOk) {
  return std::move(Message(kind).add(kText, text));
}

Message print(const Message& request, decltype(stage_text) printer) {
  const Case test_case = ReceivedCase(request).test_case;
  return with_text(printer(test_case, *test_case.contract,
                           {request.get("stage"), request.get("fault"), request.get("arch")}));
}

Message lower_to_primitives(const Message& request) {
  const Case test_case = ReceivedCase(request).test_case;
  const LoweringOptions options = lowering_options(test_case, *test_case.contract, "");
  const Case lowered{with_names(lower_graph(test_case.graph, options))};
  for (const Node& node : lowered.graph.nodes()) {
    if (node.op.def().origin == OpOrigin::Internal)
      unsupported("a case can't hold {}", node.op.name());
  }
  return std::move(Message(kOk).add("case", case_text(lowered, Reader::Program)));
}

Message list_faults() {
  Message reply(kOk);
  for (const FaultInfo& fault : all_faults()) {
    Message fields = with_text(fault.summary, fault.name);
    fields.add("stage", to_string(fault.stage)).add("target", fault.target());
    reply.add("fault", fields.add("contract", fault.contract).add("flags", fault.flags).bytes());
  }
  return reply;
}

}  // namespace

std::optional<Message> Queries::reply_to(const Message& request) {
  const std::string& kind = request.kind();
  try {
    if (kind == kShowStage) return print(request, stage_text);
    if (kind == kLaunchPlan) return print(request, launch_plan_text);
    if (kind == kLowerGraph) return lower_to_primitives(request);
    if (kind == kSketch) return sketch(request);
    if (kind == kListFaults) return list_faults();
    return std::nullopt;
  } catch (const InputError& error) {
    return with_text(error.what(), to_string(Verdict::Invalid));
  } catch (const UnsupportedError& error) {
    return with_text(error.what(), to_string(Verdict::Unsupported));
  } catch (const std::exception& error) {
    return with_text(error.what(), to_string(Verdict::CompileError));
  }
}

Message Queries::sketch(const Message& request) {
  if (request.has("case")) sketched_ = ReceivedCase(request).test_case;
  if (!sketched_) return Message(kNothing);
  Knobs knobs = Knobs::read_from(request);
  const Schedule schedule =
      sketch_schedule(*sketched_, *sketched_->contract, request.has("threads"), knobs);
  Message reply(kOk);
  knobs.add_to(reply);
  return std::move(reply.add("schedule", schedule_text(schedule)));
}

}  // namespace tgauge::builtin
