#include "judge/admission/fresh_inputs.h"

#include <algorithm>
#include <cmath>

#include "check/comparison.h"
#include "fuzz/generator/choices.h"
#include "ir/base/error.h"
#include "ir/base/finite_range.h"
#include "ir/graph/rewriter.h"

namespace tgauge::judge {
namespace {

using Redraw = Tensor (*)(const Tensor&, Random&);

Tensor integers_in_range(const Tensor& old, Random& random, Wide margin) {
  std::vector<Wide> values(old.size());
  for (int64_t i = 0; i < old.size(); ++i) values[i] = old.integer(i);
  const Wide least = std::max(std::ranges::min(values) - margin, lowest(old.dtype()));
  const Wide most = std::min(std::ranges::max(values) + margin, highest(old.dtype()));
  for (Wide& value : values) value = least + (Wide{random.next()} % (most - least + 1));
  return Tensor::from_integers(old.type(), values);
}

/// Each float near its old value, which keeps its sign and its size.
Tensor nudged(const Tensor& old, Random& random) {
  constexpr Wide kMargin = 3;
  if (!is_float(old.dtype())) return integers_in_range(old, random, kMargin);
  std::vector<double> values = old.reals();
  const bool are_zeros = old.all_equal(0);
  for (double& value : values) value = (are_zeros ? 1 : value) * (0.5 + (random.unit() / 2));
  return Tensor::from_reals(old.type(), values);
}

/// Anywhere between the old extremes, which keeps indices and domains valid.
Tensor in_range(const Tensor& old, Random& random) {
  if (!is_float(old.dtype())) return integers_in_range(old, random, 0);
  std::vector<double> values = old.reals();
  const auto [least, most] = finite_range(values);
  if (least >= most) return nudged(old, random);
  for (double& value : values)
    value = std::isfinite(value) ? std::lerp(least, most, random.unit()) : value;
  return Tensor::from_reals(old.type(), values);
}

/// The old values, which keeps exact sums exact and distinct indices distinct.
Tensor shuffled(const Tensor& old, Random& random) {
  Ints positions = count_up(0, old.size());
  Choices(random.next(), 0).shuffle(positions);
  return old.picked(old.shape(), positions);
}

constexpr std::array<Redraw, 3> kRedraws = {in_range, nudged, shuffled};
constexpr size_t kTries = 4 * kRedraws.size();

/// The first tries change every input, and the later ones only one.
std::vector<Tensor> inputs_for_try(std::vector<Tensor> inputs, size_t tries, Random& random) {
  const auto only = static_cast<size_t>(random.below(std::ssize(inputs)));
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].size() > 0 && (tries < kRedraws.size() || i == only))
      inputs[i] = kRedraws[tries % kRedraws.size()](inputs[i], random);
  }
  return inputs;
}

bool has_another_answer(const InputSet& fresh, const InputSet& earlier) {
  Answer stored;
  for (const Expectation& output : earlier.expected) stored.push_back(output.rounded());
  return is_finding(compare(fresh.subject.graph, fresh.expected, stored).verdict);
}

}  // namespace

bool add_fresh_inputs(std::vector<InputSet>& sets, int64_t count, uint64_t seed,
                      const Encloser& enclose) {
  const Case submitted = sets.front().subject;
  const std::vector<Tensor> old = submitted.graph.input_data();
  Random random(seed);
  std::optional<InputSet> merely_different;
  for (size_t tries = 0; !old.empty() && tries < kTries && std::ssize(sets) <= count;) {
    const std::vector<Tensor> inputs = inputs_for_try(old, tries++, random);
    if (inputs == old) continue;
    InputSet fresh{submitted.with_graph(with_inputs(submitted.graph, inputs))};
    try {
      fresh.expected = enclose(fresh.subject.graph);
    } catch (const InputError&) {
      continue;
    } catch (const UnsupportedError&) {
      continue;
    }
    if (std::ranges::all_of(
            sets, [&](const InputSet& earlier) { return has_another_answer(fresh, earlier); })) {
      sets.push_back(std::move(fresh));
      tries = 0;
    } else if (!merely_different) {
      merely_different = std::move(fresh);
    }
  }
  if (sets.size() > 1) return true;
  if (merely_different) sets.push_back(std::move(*merely_different));
  return false;
}

}  // namespace tgauge::judge
