#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "ir/case/forms.h"
#include "reference/reference.h"
#include "tests/support/cases.h"
#include "tests/support/catch.h"

namespace tgauge::testing {

inline constexpr double kInf = INFINITY;
inline constexpr double kNan = NAN;
inline constexpr double kMaxF32 = kF32Format.max_finite;

using In = const Wires&;

inline const Contract& strict() { return contract_named("strict"); }
inline const Contract& portable() { return contract_named("portable"); }

inline Contract strict_with(std::initializer_list<Term> terms) {
  Contract contract = strict();
  for (const Term term : terms) contract.set(term, true);
  return contract;
}

/// Of the first output.
inline Expectation expected(const Graph& graph, const Contract& contract) {
  return precise_expectations(graph, contract).front();
}

/// What each element of the first output may be, as in "1; [0, 2] or nan".
inline std::string permitted(const Graph& graph, const Contract& contract) {
  const Expectation output = expected(graph, contract);
  std::vector<std::string> elements(output.size());
  for (int64_t i = 0; i < output.size(); ++i) elements[i] = output.permitted_text(i);
  return join(elements, "; ");
}

/// Whether `values`, rounded to the first output's dtype, are legal. If so, the fast tier agrees.
inline bool permits(const Graph& graph, const Contract& contract, const Reals& values) {
  const auto all_inside = [&](const Expectation& output) {
    const Tensor answer = Tensor::from_reals(output.type, values);
    for (int64_t i = 0; i < output.size(); ++i) {
      if (!output.permits(answer, i)) return false;
    }
    return true;
  };
  const bool legal = all_inside(expected(graph, contract));
  if (legal) CHECK(all_inside(fast_expectations(graph, contract).front()));
  return legal;
}

/// `values` are legal under `contract`, and a mismatch without the term or form `freedom`.
template <class Freedom>
void check_needs(Freedom freedom, const Graph& graph, const Reals& values,
                 const Contract& contract = portable()) {
  INFO("with " << to_string(freedom) << ": " << permitted(graph, contract));
  INFO("without it: " << permitted(graph, contract.without(freedom)));
  CHECK(permits(graph, contract, values));
  CHECK_FALSE(permits(graph, contract.without(freedom), values));
}

}  // namespace tgauge::testing
