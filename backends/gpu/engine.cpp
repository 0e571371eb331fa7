#include "backends/gpu/engine.h"

#include <charconv>

#include "ir/base/error.h"
#include "ir/base/text.h"

namespace tgauge::gpu {

int parse_architecture(std::string_view name) {
  require(name == "sm_80" || name == "sm_90", "unknown architecture {}; choose sm_80 or sm_90",
          in_quotes(name));
  return name == "sm_80" ? 80 : 90;
}

std::optional<Engine> parse_engine(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find(':'));
  if (stem != "cuda" && stem != "cuda-sim") return std::nullopt;
  Engine engine{stem == "cuda-sim"};
  for (name.remove_prefix(stem.size()); !name.empty();) {
    const std::string_view option = name.substr(1, name.find(',', 1) - 1);
    name.remove_prefix(1 + option.size());
    if (constexpr std::string_view kSeed = "seed=";
        engine.is_simulated && option.starts_with(kSeed)) {
      const auto [end, error] =
          std::from_chars(option.begin() + kSeed.size(), option.end(), engine.seed);
      require(error == std::errc() && end == option.end(), "{} needs a whole number",
              in_quotes(option));
    } else {
      engine.architecture = parse_architecture(option);
    }
  }
  return engine;
}

}  // namespace tgauge::gpu
