#include "reference/elements/enclosed.h"

#include <algorithm>

namespace tgauge::reference {
namespace {

template <class Element>
std::vector<Element> elements_at(const std::vector<Element>& source, const Ints& positions) {
  std::vector<Element> chosen;
  if (source.empty()) return chosen;
  fill_with(chosen, std::ssize(positions), [&](int64_t i) { return source[positions[i]]; });
  return chosen;
}

}  // namespace

template <class Real>
Enclosed<Real> Enclosed<Real>::of(const Tensor& tensor, const Contract& contract) {
  Enclosed result{tensor.type()};
  const int64_t size = tensor.size();
  if (result.holds_floats()) {
    const Rounding rounding(contract, tensor.dtype());
    fill_with(result.floats, size,
              [&](int64_t i) { return rounding.confined(Float<Real>::of(tensor.real(i))); });
  } else {
    fill_with(result.ints, size, [&](int64_t i) { return Int::of(tensor.integer(i)); });
  }
  return result;
}

template <class Real>
Enclosed<Real> Enclosed<Real>::joined(std::span<const Enclosed* const> tensors) {
  Enclosed result{{tensors.front()->type.dtype, {0}}};
  const bool in_region =
      std::ranges::any_of(tensors, [](const Enclosed* x) { return !x->region.parts.empty(); });
  for (const Enclosed* tensor : tensors) {
    result.type.shape[0] += tensor->size();
    result.floats.insert(result.floats.end(), tensor->floats.begin(), tensor->floats.end());
    result.ints.insert(result.ints.end(), tensor->ints.begin(), tensor->ints.end());
    if (!in_region) continue;
    result.region.counts = result.region.counts.or_else(tensor->region.counts);
    for (int64_t i = 0; i < tensor->size(); ++i) result.region.parts.push_back(tensor->part(i));
  }
  return result;
}

template <class Real>
bool Enclosed<Real>::has_specials() const {
  return std::ranges::any_of(floats, [](const Float<Real>& x) { return x.specials.any(); });
}

template <class Real>
Enclosed<Real> Enclosed<Real>::picked(Shape shape, const Ints& positions) const {
  return {{type.dtype, std::move(shape)},
          elements_at(floats, positions),
          elements_at(ints, positions),
          {elements_at(region.parts, positions), region.counts}};
}

template <class Real>
void Enclosed<Real>::include(int64_t position, const Enclosed& other, int64_t other_position) {
  if (!holds_floats()) return ints[position].include(other.ints[other_position]);
  floats[position].include(other.floats[other_position]);
  region = {};
}

template <class Real>
void Enclosed<Real>::include(const Enclosed& other) {
  if (region.parts.empty() && !other.region.parts.empty()) {
    for (const Float<Real>& x : floats) region.parts.push_back(Part<Real>::leaf(x.finite));
  }
  for (size_t i = 0; i < ints.size(); ++i) ints[i].include(other.ints[i]);
  for (size_t i = 0; i < floats.size(); ++i) floats[i].include(other.floats[i]);
  if (region.parts.empty()) return;
  region.counts = region.counts.or_else(other.region.counts);
  for (size_t i = 0; i < floats.size(); ++i) {
    if (other.floats[i].finite.empty()) continue;
    Part<Real>& own = region.parts[i];
    const Part<Real> alternative = other.part(i);
    own = {hull(own.core, alternative.core), std::max(own.mass, alternative.mass),
           std::max(own.reach, alternative.reach), std::min(own.grain, alternative.grain)};
    if (!own.core.is_point()) own.grain = Part<Real>::kInexact;
  }
}

template <class Real>
void Enclosed<Real>::allow_anything(int64_t position) {
  if (!holds_floats()) return ints[position].include({0, lowest(type.dtype), highest(type.dtype)});
  floats[position].allow_anything();
  region = {};
}

template struct Enclosed<double>;
template struct Enclosed<Precise>;

}  // namespace tgauge::reference
