#include "ir/json/schedule_json.h"

#include <nlohmann/json.hpp>

#include "ir/base/limits.h"

namespace tgauge {
namespace {

StepKind read_kind(const JsonView& json) {
  const std::string name = json.text();
  Names known;
  for (const StepForm& form : step_forms()) {
    if (form.name == lowercase(name)) return form.kind;
    known.push_back(form.name);
  }
  json.fail(fmt::format("unknown step {}; {}", in_quotes(name), suggestion(name, known)));
}

Step read_step(const JsonView& json) {
  json.expect_keys({"step", "at", "loops", "sizes", "masked", "value"});
  Step step{read_kind(json["step"]), json["at"].text()};
  for (const JsonView& loop : json.items("loops")) step.loops.push_back(loop.text());
  if (const auto sizes = json.find("sizes")) step.sizes = sizes->integers();
  if (const auto masked = json.find("masked")) step.masked = masked->boolean();
  if (const auto value = json.find("value")) step.value = value->text();
  json.locate([&] { check_form(step); });
  return step;
}

Json step_json(const Step& step) {
  Json json = {{"step", to_string(step.kind)}, {"at", step.at}};
  if (!step.loops.empty()) json["loops"] = step.loops;
  if (!step.sizes.empty()) json["sizes"] = step.sizes;
  if (step.masked) json["masked"] = true;
  if (!step.value.empty()) json["value"] = step.value;
  return json;
}

}  // namespace

Schedule read_schedule(const JsonView& json) {
  json.expect_keys({"opt_level", "passes", "steps"});
  Schedule schedule;
  if (const auto level = json.find("opt_level")) schedule.opt_level = level->integer(0, 3);
  for (const JsonView& pass : json.items("passes")) schedule.passes.push_back(pass.text());
  const std::vector<JsonView> steps = json.items("steps");
  if (std::ssize(steps) > limits::kSteps)
    json.fail(fmt::format("it has {} steps, above the limit of {}", steps.size(), limits::kSteps));
  for (const JsonView& step : steps) schedule.steps.push_back(read_step(step));
  return schedule;
}

std::string schedule_text(const Schedule& schedule) {
  std::vector<std::string> members;
  if (schedule.opt_level) members.push_back(fmt::format("\"opt_level\": {}", *schedule.opt_level));
  if (!schedule.passes.empty()) members.push_back("\"passes\": " + json_line(schedule.passes));
  std::vector<std::string> lines;
  lines.reserve(schedule.steps.size());
  for (const Step& step : schedule.steps) lines.push_back(json_line(step_json(step)));
  if (!lines.empty()) members.push_back("\"steps\": [\n    " + join(lines, ",\n    ") + "\n  ]");
  return "{" + join(members) + "}";
}

}  // namespace tgauge
