#include "fuzz/torch_cases.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "ir/base/error.h"
#include "ir/json/profile_json.h"
#include "reference/undefined.h"

namespace tgauge {
namespace {

constexpr int kMostAttempts = 32;

/// Empty unless they decide something.
Expectations telling_enclosures(const Graph& graph, const Contract& contract) {
  try {
    Expectations expected = fast_expectations(graph, contract);
    return std::ranges::any_of(expected, &Expectation::count_decided) ? expected : Expectations();
  } catch (const Undefined&) {
    return {};
  } catch (const UnsupportedError&) {
    return {};
  }
}

}  // namespace

bool suits_torch_programs(const Policy& policy) {
  return !policy.loops && !policy.gradients && profile_json(policy.profile) == profile_json({});
}

std::vector<GeneratedProgram> generate_programs(const TorchPrograms& programs, const Policy& policy,
                                                uint64_t seed, std::span<const uint64_t> indices) {
  const std::string_view mode =
      policy.mode ? kInputModeNames[static_cast<size_t>(*policy.mode)] : "";
  std::vector<GeneratedProgram> generated(indices.size());
  for (int attempt = 0;; ++attempt) {
    std::vector<ProgramDraw> draws;
    std::vector<GeneratedProgram*> places;
    for (size_t i = 0; i < indices.size(); ++i) {
      if (!generated[i].expected.empty()) continue;
      draws.push_back({seed, indices[i], attempt, policy.nodes, mode});
      places.push_back(&generated[i]);
    }
    if (draws.empty()) return generated;
    require(attempt < kMostAttempts, "no program of case {} can be judged; lower --nodes",
            draws.front().index);
    std::vector<std::optional<Case>> cases = programs.generate(draws);
    for (size_t i = 0; i < cases.size(); ++i) {
      if (!cases[i]) continue;
      cases[i]->origin = {seed, draws[i].index, std::string(product_version())};
      Expectations expected = telling_enclosures(cases[i]->graph, policy.contract);
      *places[i] = {std::move(*cases[i]), std::move(expected)};
    }
  }
}

}  // namespace tgauge
