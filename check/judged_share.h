#pragma once

#include <string>
#include <vector>

#include "ir/case/case.h"
#include "ir/case/verdict.h"
#include "reference/reference.h"

/// How much of a user's program a pass must speak for.
namespace tgauge {

struct PassTerms {
  /// Of each output's elements.
  double least_share = 0;
  /// We chose some of the inputs, and the user didn't.
  bool has_generated_inputs = false;
};

/// For each output, how many of its decided elements are NaN or infinite, or follow from a NaN.
/// Nearly any program gives those once its values have left their range, so on inputs that we chose
/// they prove nothing.
std::vector<int64_t> decided_by_non_finite(const Graph& graph, const Contract& contract,
                                           const Expectations& expected);

/// Tells the user of that many such elements, and of the remedy.
std::string non_finite_notice(int64_t count);

/// A pass becomes `undecided` if too little of any one output was judged. A large output that is
/// right, such as a model's cache, must not speak for the logits beside it.
Outcome with_each_output_judged(Outcome outcome, const Case& test_case, const Contract& contract,
                                const Expectations& expected, const PassTerms& terms);

/// A pass becomes `undecided` if less than `least_share` of all outputs was decided, or if the
/// baseline that should have covered the rest gave no answer.
Outcome held_to(double least_share, Outcome outcome);

}  // namespace tgauge
