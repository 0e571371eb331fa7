#pragma once

#include <fmt/core.h>

#include <array>
#include <map>

#include "targets/table.h"
#include "tests/support/cases.h"

namespace tgauge::testing {

inline constexpr std::array kBuiltinTargets = {"loops", "cpu:O0", "cpu:O1", "cpu:O2", "cpu:O3"};

/// Tests share a target's worker, as the cases of a campaign do.
inline RunResult run_on(std::string_view name, const Graph& graph,
                        std::string_view contract = "strict") {
  static std::map<std::string, std::unique_ptr<Compiler>> compilers;
  std::unique_ptr<Compiler>& compiler = compilers[std::string(name)];
  if (!compiler) compiler = make_compiler({std::string(name)});
  return compiler->run_once({graph}, {contract_named(contract)}).result;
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
