#include "judge/admission/fresh_inputs.h"

#include <algorithm>
#include <cmath>

#include "check/comparison.h"
#include "fuzz/generator/choices.h"
#include "ir/base/error.h"
#include "ir/base/finite_range.h"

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

/// Whether a compiler that repeats its answer to an earlier run would be caught in the fresh one.
bool has_another_answer(const Graph& graph, const Expectations& fresh,
                        const Expectations& earlier) {
  Answer stored;
  for (const Expectation& output : earlier) stored.push_back(output.rounded());
  return is_finding(compare(graph, fresh, stored).verdict);
}

}  // namespace

bool add_fresh_inputs(Admitted& admitted, int64_t count, uint64_t seed, const Encloser& enclose) {
  Case& test_case = admitted.test_case;
  const auto add_run = [&](Run run, Expectations expected) {
    test_case.later_runs.push_back(std::move(run));
    admitted.expected.push_back(std::move(expected));
  };
  const std::vector<Tensor> old = test_case.graph.input_data();
  Random random(seed);
  std::optional<std::pair<Run, Expectations>> merely_different;
  for (size_t tries = 0;
       !old.empty() && tries < kTries && std::ssize(test_case.later_runs) < count;) {
    Run run{inputs_for_try(old, tries++, random)};
    if (run.inputs == old) continue;
    const Graph graph = test_case.with_run(run).graph;
    Expectations expected;
    try {
      expected = enclose(graph);
    } catch (const InputError&) {
      continue;
    } catch (const UnsupportedError&) {
      continue;
    }
    if (std::ranges::all_of(admitted.expected, [&](const Expectations& earlier) {
          return has_another_answer(graph, expected, earlier);
        })) {
      add_run(std::move(run), std::move(expected));
      tries = 0;
    } else if (!merely_different) {
      merely_different.emplace(std::move(run), std::move(expected));
    }
  }
  if (!test_case.later_runs.empty()) return true;
  if (merely_different)
    add_run(std::move(merely_different->first), std::move(merely_different->second));
  return false;
}

}  // namespace tgauge::judge
