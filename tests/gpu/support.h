#pragma once

#include "check/checker.h"
#include "tests/support/cases.h"
#include "tests/support/catch.h"
#include "tests/support/environment.h"

/// These tests run on `$TGAUGE_GPU_TARGET`, which is the simulator unless it is set.
namespace tgauge::testing {

using In = const Wires&;
using Steps = std::vector<Step>;

inline Checker gpu_checker(const std::string& fault = "") {
  return Checker({{.name = variable("TGAUGE_GPU_TARGET", "cuda-sim"), .fault = fault}});
}

/// Small whole numbers without a short period, whose sums are exact in every order.
inline Tensor varied(DType dtype, const Shape& shape, int64_t least = -3) {
  std::vector<double> values(element_count(shape));
  for (int64_t i = 0; i < std::ssize(values); ++i)
    values[i] = static_cast<double>(least + (((i * i) + (i / 7)) % 101 % 7));
  return tensor(dtype, shape, values);
}

/// Requires a pass at a low and a high level, with every step applied and these features in use.
/// A GPU older than sm_90 has no copy engine, and must then get by without.
inline void expect_pass(const Graph& graph, const Steps& steps, const Names& features = {}) {
  static Checker checker = gpu_checker();
  for (const int level : {0, 3}) {
    const Outcome outcome = checker.check({graph, {.opt_level = level, .steps = steps}});
    INFO("at level " << level << ": " << outcome.message);
    REQUIRE(to_string(outcome.verdict) == "pass");
    CHECK(outcome.decided() > 0.9);
    bool has_engine = true;
    for (const auto& [part, step, refusal] : outcome.decisions) {
      INFO(step << ": " << refusal);
      has_engine = has_engine && !refusal.ends_with("needs sm_90");
      if (has_engine) CHECK(refusal.empty());
    }
    for (const std::string_view feature : has_engine ? features : Names()) {
      INFO(feature);
      CHECK(std::ranges::count(outcome.decisions, "gpu: uses " + std::string(feature),
                               &Decision::part) == 1);
    }
  }
}

}  // namespace tgauge::testing
