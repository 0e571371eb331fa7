#include "reports/tuning.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "reports/json_lines.h"
#include "reports/terminal.h"

namespace tgauge {
namespace {

std::string duration_text(double seconds) {
  if (seconds >= 1) return fmt::format("{:.3g} s", seconds);
  return seconds >= 1e-3 ? fmt::format("{:.3g} ms", seconds * 1e3)
                         : fmt::format("{:.3g} us", seconds * 1e6);
}

std::string timing_text(const Timing& timing) {
  return fmt::format("{} to {}, {:.2f} times as fast (noise {:.0f}%)",
                     duration_text(timing.unscheduled), duration_text(timing.tuned),
                     timing.speedup(), 100 * timing.noise);
}

Json timing_json(const Timing& timing) {
  return {{"unscheduled_seconds", timing.unscheduled},
          {"tuned_seconds", timing.tuned},
          {"speedup", timing.speedup()},
          {"noise", timing.noise}};
}

std::vector<std::string> texts_of(const Types& types) {
  std::vector<std::string> texts;
  for (const TensorType& type : types) texts.push_back(to_string(type));
  return texts;
}

}  // namespace

std::string tuning_text(const std::string& path, const std::string& saved, const Tuning& tuning) {
  const std::optional<int64_t> runs = tuning.payback_runs();
  std::string text = fmt::format("{}: {}\n", printable(path),
                                 runs ? timing_text(tuning.timing)
                                      : fmt::format("no schedule beats the noise; a run takes {}",
                                                    duration_text(tuning.timing.unscheduled)));
  if (runs && tuning.best.opt_level)
    text += row("level", fmt::format("O{}", *tuning.best.opt_level));
  for (const Step& step : tuning.best.steps) text += row("step", to_string(step));
  text += row("cost", fmt::format("{:.1f} s for {}{}", tuning.seconds,
                                  counted(tuning.candidates, "candidate"),
                                  runs ? ", paid back after " + counted(*runs, "run") : ""));
  for (const auto& [inputs, timing] : tuning.other_shapes)
    text += row("untuned", fmt::format("{}: {}", join(texts_of(inputs)), timing_text(timing)));
  if (runs && tuning.other_shapes.empty())
    text += row("untuned", "no other shape passed and was timed");
  if (tuning.wrong_candidates > 0)
    text +=
        row("wrong", counted(tuning.wrong_candidates, "candidate") + ", of which none was timed");
  return text + row("saved", saved.empty() ? "no; add -o OUT.json" : saved);
}

std::string tuning_line(const std::string& path, const std::string& saved, const Tuning& tuning) {
  Json json = {{"case", path},
               {"saved", saved.empty() ? Json() : Json(saved)},
               {"steps", choices_of({.steps = tuning.best.steps})},
               {"opt_level", tuning.best.opt_level ? Json(*tuning.best.opt_level) : Json()}};
  json.update(timing_json(tuning.timing));
  const std::optional<int64_t> runs = tuning.payback_runs();
  json.update({{"candidates", tuning.candidates},
               {"wrong_candidates", tuning.wrong_candidates},
               {"tuning_seconds", tuning.seconds},
               {"payback_runs", runs ? Json(*runs) : Json()},
               {"other_shapes", Json::array()}});
  for (const auto& [inputs, timing] : tuning.other_shapes) {
    json["other_shapes"].push_back(timing_json(timing));
    json["other_shapes"].back()["inputs"] = texts_of(inputs);
  }
  return report_line("tune", json);
}

std::string tuning_status(const Tuning& tuning) {
  return fmt::format("tuning: {}, the best {:.2f} times as fast",
                     counted(tuning.candidates, "candidate"), tuning.timing.speedup());
}

}  // namespace tgauge
