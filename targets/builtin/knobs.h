#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "targets/worker/message.h"

namespace tgauge::builtin {

/// A point in the space of schedules: a setting for each named choice. One that was never set is 0,
/// which is the best guess.
class Knobs {
 public:
  struct Knob {
    std::string name;
    size_t options;
  };

  /// One of `options`, which mustn't be empty.
  template <class Option>
  Option pick(const std::string& name, const std::vector<Option>& options) {
    if (options.size() > 1 && std::ranges::count(asked_, name, &Knob::name) == 0)
      asked_.push_back({name, options.size()});
    return options[settings_[name] % options.size()];
  }
  bool is_on(const std::string& name, bool guess = true) {
    return pick<bool>(name, {guess, !guess});
  }

  /// Those that mattered to the schedule made from these settings.
  const std::vector<Knob>& asked() const { return asked_; }

  /// These settings with one moved on by `steps`, and nothing asked yet.
  Knobs turned(const std::string& name, size_t steps) const {
    Knobs other;
    other.settings_ = settings_;
    other.settings_[name] += steps;
    return other;
  }

  void add_to(Message& message) const;
  static Knobs read_from(const Message& message);

 private:
  std::map<std::string, size_t> settings_;
  std::vector<Knob> asked_;
};

}  // namespace tgauge::builtin
