#pragma once

#include <variant>

#include "judge/admission/admitted.h"
#include "judge/rules.h"
#include "targets/worker/worker.h"

namespace tgauge::judge {

struct Refusal {
  std::string reason;
};

using Ruling = std::variant<Admitted, Refusal>;

/// Admits cases in a confined worker. One object serves one thread.
class Referee {
 public:
  /// The argument that makes the program that worker.
  static constexpr std::string_view kCommand = "referee";
  /// The worker's body. Gives its exit status.
  static int serve();

  Referee(const Rules& rules, uint64_t seed, const Environment& environment);

  Ruling on_file(const fs::path& path) { return ask("file", fs::absolute(path).string()); }
  Ruling on_hidden(uint64_t index) { return ask("hidden", std::to_string(index)); }

 private:
  Ruling ask(const std::string& kind, const std::string& which);

  std::string rules_;
  uint64_t seed_;
  Worker worker_;
};

}  // namespace tgauge::judge
