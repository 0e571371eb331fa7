#pragma once

#include <fmt/core.h>

#include <array>
#include <map>

#include "targets/target.h"
#include "tests/support/cases.h"

namespace tgauge::testing {

inline constexpr std::array kBuiltinTargets = {"loops", "cpu:O0", "cpu:O1", "cpu:O2", "cpu:O3"};

inline TargetOptions options_for(std::string_view name, std::string_view fault = "") {
  return {
      .name = std::string(name), .fault = std::string(fault), .worker_program = BACKENDS_WORKER};
}

/// Tests share a target's worker, as the cases of a campaign do.
inline RunResult run_on(std::string_view name, const Graph& graph,
                        std::string_view contract = "strict") {
  static std::map<std::string, std::unique_ptr<Target>> targets;
  std::unique_ptr<Target>& target = targets[std::string(name)];
  if (!target) target = make_target(options_for(name));
  return target->run({graph}, contract_named(contract));
}

/// Equal for results that differ only in the signs of zeros and the payloads of NaNs.
inline std::string text_of(const RunResult& result) {
  if (const auto* failure = std::get_if<RunFailure>(&result)) {
    return fmt::format("{}: {}", to_string(failure->verdict), failure->message);
  }
  std::vector<std::string> words;
  for (const Tensor& tensor : std::get<std::vector<Tensor>>(result)) {
    words.push_back(to_string(tensor.type()));
    for (int64_t i = 0; i < tensor.size(); ++i) {
      words.push_back(tensor.real(i) == 0 ? "0" : tensor.text(i));
    }
  }
  return join(words, " ");
}

}  // namespace tgauge::testing
