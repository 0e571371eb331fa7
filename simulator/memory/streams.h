#pragma once

#include <map>
#include <string>
#include <vector>

#include "simulator/device.h"
#include "simulator/memory/stamp.h"

namespace tgauge::gpu::sim {

/// Commands run in the order that they come. This knows which of them a GPU could have overlapped.
class Streams {
 public:
  struct Command {
    Time start;
    Stream stream;
    std::string description;
    bool precedes_current = true;
  };

  void begin(Stream stream, Time start, std::string description);
  void record(Event event, Stream stream) { events_[event] = streams_[stream]; }
  void wait(Stream stream, Event event);
  void synchronise();

  const Command& current() const { return commands_.back(); }
  Time current_start() const { return current_start_; }
  /// All that happened before this time precedes the current command.
  Time settled() const { return settled_; }
  /// For a time that isn't settled.
  const Command& command_at(Time time) const;

 private:
  /// For each stream, the start of its last command that has been waited for.
  using Horizon = std::map<Stream, Time>;

  std::vector<Command> commands_;
  std::map<Stream, Horizon> streams_;
  std::map<Event, Horizon> events_;
  Time current_start_ = 0;
  Time settled_ = 0;
};

}  // namespace tgauge::gpu::sim
