#include <algorithm>

#include "check/comparison.h"
#include "fuzz/generator/generator.h"
#include "ir/graph/printer.h"
#include "tests/legal/legal_compiler.h"
#include "tests/legal/small_errors.h"
#include "tests/reference/support.h"

namespace tgauge::testing {
namespace {

/// Small tensors, so that many cases take little time.
Policy small_cases(const Contract& contract) {
  Policy policy;
  policy.contract = contract;
  policy.tensor_sizes = {{1, 4, 24}};
  return policy;
}

Contract every_term() {
  Contract contract = portable();
  contract.set(Term::ReducedMultiply, true);
  return contract;
}

bool is_mismatch(const Graph& graph, const Expectations& expected, const Answer& answer) {
  return compare(graph, expected, answer).verdict == Verdict::Mismatch;
}

TEST_CASE("a compiler that takes a contract's freedoms stays inside its enclosures") {
  std::vector contracts{every_term()};
  for (const BuiltinContract& builtin : builtin_contracts()) contracts.push_back(builtin.contract);
  Random random(1);
  for (uint64_t seed = 0; seed < contracts.size(); ++seed) {
    const Policy policy = small_cases(contracts[seed]);
    for (uint64_t index = 0; index < 200; ++index) {
      const Generated made = generate(policy, seed, index);
      const Graph& graph = made.test_case.graph;
      const Outcome outcome =
          compare(graph, made.expected, run_legally(graph, policy.contract, random));
      INFO(policy.contract.name << ", case " << index << ": " << outcome.message << "\n"
                                << to_string(graph));
      REQUIRE(outcome.verdict != Verdict::Mismatch);
    }
  }
}

TEST_CASE("without any one term, that compiler raises an alarm") {
  const Policy policy = small_cases(every_term());
  std::vector missing(kAllTerms.begin(), kAllTerms.end());
  // The generator keeps away from the results that only these two permit.
  std::erase(missing, Term::RangeGuard);
  std::erase(missing, Term::Requantisation);
  Random random(2);
  for (uint64_t index = 0; index < 20'000 && !missing.empty(); ++index) {
    const Graph graph = generate(policy, 2, index).test_case.graph;
    const Answer answer = run_legally(graph, policy.contract, random);
    std::erase_if(missing, [&](Term term) {
      try {
        return is_mismatch(graph, fast_expectations(graph, policy.contract.without(term)), answer);
      } catch (const Undefined&) {
        return false;
      }
    });
  }
  for (const Term term : missing) FAIL_CHECK("no alarm without " << to_string(term));
}

TEST_CASE("the fast enclosures contain the precise ones") {
  for (const Contract& contract : {portable(), strict(), contract_named("onnxruntime")}) {
    const Policy policy = small_cases(contract);
    for (uint64_t index = 0; index < 200; ++index) {
      const Generated made = generate(policy, 3, index);
      const Expectations precise = precise_expectations(made.test_case.graph, contract);
      for (size_t output = 0; output < precise.size(); ++output) {
        const Expectation& outer = made.expected[output];
        const Expectation& inner = precise[output];
        const auto holds_float = [](const auto& a, const auto& b) {
          return a.finite.lo <= b.finite.lo && b.finite.hi <= a.finite.hi &&
                 (a.specials | b.specials) == a.specials;
        };
        const auto holds_int = [](const auto& a, const auto& b) {
          return a.contains(b.lo) && a.contains(b.exact) && a.contains(b.hi);
        };
        INFO(contract.name << ", case " << index << ", output " << output);
        REQUIRE(std::ranges::equal(outer.floats, inner.floats, holds_float));
        REQUIRE(std::ranges::equal(outer.ints, inner.ints, holds_int));
      }
    }
  }
}

TEST_CASE("most errors of 1% in the last node of an f32 graph are caught") {
  Policy policy = small_cases(portable());
  policy.profile.dtypes = {DType::F32};
  Random random(4);
  int planted = 0;
  int caught = 0;
  for (uint64_t index = 0; index < 200; ++index) {
    const Generated made = generate(policy, 4, index);
    const Graph& graph = made.test_case.graph;
    if (graph.type(graph.nodes().back().results.front()).dtype != DType::F32) continue;
    const PlantedError error{graph.nodes().size() - 1, 1.01};
    ++planted;
    if (is_mismatch(graph, made.expected, run_legally(graph, portable(), random, error))) ++caught;
  }
  CHECK(planted > 100);
  CHECK(caught > planted * 9 / 10);
}

TEST_CASE("errors far below any usual tolerance are caught") {
  for (const SmallError& error : small_errors()) {
    Random random(5);
    int caught = 0;
    for (int trial = 0; trial < 200; ++trial) {
      const auto [graph, answer] = error.make(random);
      if (is_mismatch(graph, expectations_for(graph, portable()), {answer})) ++caught;
    }
    INFO(error.name);
    CHECK(caught >= (error.may_cancel ? 192 : 200));
  }
}

}  // namespace
}  // namespace tgauge::testing
