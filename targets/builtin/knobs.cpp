#include "targets/builtin/knobs.h"

namespace tgauge::builtin {

void Knobs::add_to(Message& message) const {
  for (const auto& [name, setting] : settings_)
    message.add("knob", name).add("setting", std::to_string(setting));
  for (const auto& [name, options] : asked_)
    message.add("asked", name).add("options", std::to_string(options));
}

Knobs Knobs::read_from(const Message& message) {
  Knobs knobs;
  const std::vector<std::string> settings = message.all("setting");
  for (size_t i = 0; const std::string& name : message.all("knob"))
    knobs.settings_[name] = std::stoull(settings.at(i++));
  const std::vector<std::string> options = message.all("options");
  for (size_t i = 0; const std::string& name : message.all("asked"))
    knobs.asked_.push_back({name, std::stoull(options.at(i++))});
  return knobs;
}

}  // namespace tgauge::builtin
