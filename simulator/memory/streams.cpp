#include "simulator/memory/streams.h"

#include <algorithm>

namespace tgauge::gpu::sim {

void Streams::begin(Stream stream, Time start, std::string description) {
  Horizon& horizon = streams_[stream];
  current_start_ = settled_ = start;
  for (Command& command : commands_) {
    command.precedes_current = command.start <= horizon[command.stream];
    if (!command.precedes_current) settled_ = std::min(settled_, command.start);
  }
  horizon[stream] = start;
  commands_.push_back({start, stream, std::move(description)});
}

void Streams::wait(Stream stream, Event event) {
  Horizon& horizon = streams_[stream];
  for (const auto& [other, time] : events_[event]) horizon[other] = std::max(horizon[other], time);
}

void Streams::synchronise() { commands_.clear(); }

const Streams::Command& Streams::command_at(Time time) const {
  return *(std::ranges::upper_bound(commands_, time, {}, &Command::start) - 1);
}

}  // namespace tgauge::gpu::sim
