#include "judge/kernels/task.h"

#include <nlohmann/json.hpp>

#include "ir/base/error.h"
#include "ir/base/text.h"
#include "targets/torch/reading.h"
#include "targets/worker/requests.h"

namespace tgauge::judge {
namespace {

Sizes sizes_in(const Json& json) {
  return {json["numbers"].dump(), json["text"], json["is_own"], json["cost"], json["elements"]};
}

Json about_trial(const Sizes& sizes, const InputKind& kind, TrialSeeds seeds) {
  return {{"sizes", Json::parse(sizes.numbers)},
          {"kind", kind.name},
          {"seeds", {seeds.model % INT32_MAX, seeds.inputs % INT32_MAX}}};
}

}  // namespace

Message Task::ask(std::string_view verb, const Json& request) {
  Message reply = worker_.ask(Message(verb)
                                  .add("task", fs::absolute(file_).string())
                                  .add("json", json_line(request))
                                  .add_flag("training", is_training_));
  if (reply.kind() == kOk || reply.kind() == kNothing) return reply;
  if (reply.kind() == kBroken) broken("in the task's worker: " + reply.get(kText));
  if (reply.kind() == to_string(Verdict::Invalid))
    reject("{}: {}", printable(file_.string()), reply.get(kText));
  unsupported("the task's reference can't be judged: {}", reply.get(kText));
}

SizePlan Task::plan(double budget) {
  const Json json = Json::parse(ask("plan", {{"budget", budget}}).get("json"));
  SizePlan plan{.least = sizes_in(json["least"])};
  for (const Json& sizes : json["larger"]) plan.larger.push_back(sizes_in(sizes));
  for (const Json& sizes : json["judged"]) plan.judged.push_back(sizes_in(sizes));
  for (const Json& sizes : json["odd"]) plan.odd = sizes_in(sizes);
  for (const auto& [name, text] : json["helpers"].items()) plan.helpers[name] = text;
  return plan;
}

Sizes Task::faithful(const Sizes& own, double budget, const std::string& solution) {
  const Json request = {
      {"sizes", Json::parse(own.numbers)}, {"budget", budget}, {"solution", solution}};
  return sizes_in(Json::parse(ask("faithful", request).get("json")));
}

std::optional<Trial> Task::trial(const Sizes& sizes, const InputKind& kind, TrialSeeds seeds) {
  try {
    const Message reply = ask("trial", about_trial(sizes, kind, seeds));
    if (reply.kind() == kNothing) return std::nullopt;
    writable_ = reply.get("writable");
    return Trial{sizes,
                 kind,
                 seeds,
                 reply.get("call"),
                 traced_graph(reply.get("trace"), reply.tensors()),
                 Message::from_bytes(reply.get("eager")).tensors()};
  } catch (const InputError& error) {
    // A task needn't take inputs or sizes other than its own.
    if (kind.name == kInputKinds.front().name && sizes.is_own) throw;
    if (kind.name == kInputKinds.front().name)
      unsupported("the task is too large, and fails at {}: {}", sizes.text, error.what());
    return std::nullopt;
  }
}

std::string Task::blank_call(const Sizes& sizes) {
  return ask("blank", {{"sizes", Json::parse(sizes.numbers)}, {"writable", Json::parse(writable_)}})
      .get("call");
}

Files Task::evidence(const Trial& trial, const Json& failure) {
  Json request = about_trial(trial.sizes, trial.kind, trial.seeds);
  request["failure"] = failure;
  const Message reply = ask("evidence", request);
  const std::vector<std::string> names = reply.all("name");
  std::vector<std::string> data = reply.all("data");
  Files files;
  for (size_t i = 0; i < names.size(); ++i) files[names[i]] = std::move(data.at(i));
  return files;
}

}  // namespace tgauge::judge
