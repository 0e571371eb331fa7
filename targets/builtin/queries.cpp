#include "targets/builtin/queries.h"

#include <limits>
#include <nlohmann/json.hpp>

#include "ir/base/error.h"
#include "ir/graph/printer.h"
#include "ir/json/case_json.h"
#include "ir/json/schedule_json.h"
#include "targets/builtin/program.h"
#include "targets/worker/requests.h"

namespace tgauge::builtin {
namespace {

Worker unlimited_worker() {
  constexpr std::chrono::days kNoTimeLimit(365);
  return {worker_command({.name = "loops", .memory_bytes = std::numeric_limits<int64_t>::max()}),
          kNoTimeLimit};
}

Message ask(const Message& request) {
  thread_local Worker worker = unlimited_worker();
  worker.replace_if_old();
  return worker.ask(request);
}

/// Throws what the query threw in the worker.
Message checked(Message reply) {
  if (reply.kind() == kOk) return reply;
  const Verdict verdict = parse_verdict(reply.kind());
  if (verdict == Verdict::Invalid) reject("{}", reply.get(kText));
  if (verdict == Verdict::Unsupported) unsupported("{}", reply.get(kText));
  broken(reply.get(kText));
}

Message query(std::string_view kind, const Case& test_case, const Contract& contract) {
  return request_for(kind, ProgramFormat::Graph, test_case, {contract});
}

std::string text_for(Message request, const StageChoice& choice) {
  request.add("stage", choice.stage).add("fault", choice.fault).add("arch", choice.architecture);
  return checked(ask(request)).get(kText);
}

}  // namespace

std::string show_stage(const Case& test_case, const Contract& contract, const StageChoice& choice) {
  // Showing a case as it was given must work without the built-in compiler.
  if (choice.stage == "graph" && choice.fault.empty() && choice.architecture.empty())
    return to_string(test_case.graph);
  return text_for(query(kShowStage, test_case, contract), choice);
}

std::string launch_plan(const Case& test_case, const Contract& contract,
                        const StageChoice& choice) {
  return text_for(query(kLaunchPlan, test_case, contract), choice);
}

std::optional<Graph> lowered_graph(const Case& test_case, const Contract& contract) {
  const Message reply = ask(query(kLowerGraph, test_case, contract));
  if (reply.kind() != kOk) return std::nullopt;
  return parse_case(reply.get("case")).graph;
}

Sketcher::Sketcher(const Case& test_case, const Contract& contract, bool uses_threads)
    : worker_(unlimited_worker()),
      with_case_(query(kSketch, test_case, contract)),
      uses_threads_(uses_threads) {}

Schedule Sketcher::draw(Knobs& knobs) {
  const auto ask_with_knobs = [&](Message request) {
    knobs.add_to(request);
    return worker_.ask(request.add_flag("threads", uses_threads_));
  };
  Message reply = ask_with_knobs(Message(kSketch));
  reply = checked(reply.kind() == kNothing ? ask_with_knobs(with_case_) : std::move(reply));
  knobs = Knobs::read_from(reply);
  const Json schedule = parse_json(reply.get("schedule"));
  return read_schedule(JsonView(schedule));
}

std::vector<PlantedFault> planted_faults() {
  std::vector<PlantedFault> faults;
  for (const std::string& bytes : checked(ask(Message(kListFaults))).all("fault")) {
    const Message fault = Message::from_bytes(bytes);
    faults.push_back({fault.kind(), fault.get("stage"), fault.get(kText), fault.get("target"),
                      fault.get("contract"), fault.get("flags")});
  }
  return faults;
}

}  // namespace tgauge::builtin
