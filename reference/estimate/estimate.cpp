#include "reference/estimate/estimate.h"

#include <algorithm>
#include <cmath>

#include "ir/graph/layers.h"
#include "ir/graph/printer.h"
#include "reference/estimate/kernels.h"

namespace tgauge {
namespace {

using reference::Array;
using reference::Sample;
using reference::Variation;

/// Loud runs find the thresholds that are near. Coarse formats leave less room before the errors
/// stop growing in proportion.
double loudness_for(const Graph& graph, const Contract& contract) {
  const bool is_coarse = contract.allows(Term::ReducedMultiply) ||
                         std::ranges::any_of(graph.nodes(), [&](const Node& node) {
                           return kHalves.contains(graph.type(node.results.front()).dtype);
                         });
  return is_coarse ? 4 : 16;
}

/// Lifelike and loud runs take turns, and the loud ones come in opposite pairs.
Variation variation_for(int run, double loudness) {
  if (run % 2 == 0) return {reference::mixed(0, run), 1, static_cast<uint64_t>(run / 2)};
  return {reference::mixed(1, run / 4), run % 4 == 1 ? loudness : -loudness};
}

std::vector<double> probed(const Array& array) {
  constexpr int64_t kMostElements = 128;
  const int64_t size = array.size();
  std::vector<double> values(std::min(size, kMostElements));
  for (int64_t i = 0; i < std::ssize(values); ++i)
    values[i] =
        array.at(size <= kMostElements ? i : static_cast<int64_t>(reference::mixed(0, i) % size));
  return values;
}

double relative_error(std::span<const double> values, std::span<const double> exact) {
  double errors = 0;
  double sizes = 0;
  for (size_t i = 0; i < exact.size(); ++i) {
    const double error = values[i] - exact[i];
    if (!std::isfinite(error * exact[i] * exact[i])) continue;
    errors += error * error;
    sizes += exact[i] * exact[i];
  }
  return errors == 0 ? 0 : std::sqrt(errors / (errors + sizes));
}

}  // namespace

RoundingEstimate::RoundingEstimate(const Graph& graph, const Contract& contract)
    : graph_(graph), contract_(contract), sampler_(graph, contract), probes_(graph.nodes().size()) {
  const auto note = [&](size_t position, std::span<Sample> results) {
    probes_[position].exact = probed(results.front().values);
  };
  for (const Sample& exact : sampler_.run({.after_node = note}))
    spreads_.emplace_back(exact, graph.type(graph.outputs()[spreads_.size()]).dtype);
}

void RoundingEstimate::add_run() {
  const Variation variation = variation_for(runs_, loudness_for(graph_, contract_));
  const std::vector<Sample> outputs =
      sampler_.run({.variation = variation, .after_node = [&](size_t position, auto results) {
                      follow(position, results, variation);
                    }});
  for (size_t i = 0; i < outputs.size(); ++i) spreads_[i].add(outputs[i], variation.loudness);
  ++runs_;
}

void RoundingEstimate::follow(size_t position, std::span<Sample> results,
                              const Variation& variation) {
  const Node& node = graph_.nodes()[position];
  // An op that we lack is taken to round as a long sum does, and to enlarge the errors it is given.
  for (size_t i = 0; i < observed_count(node); ++i) {
    const DType dtype = graph_.type(node.results[i]).dtype;
    if (!is_float(dtype)) continue;
    double drift = 16 * float_format(dtype).unit_roundoff;
    for (const ValueId id : node.operands) {
      if (id == kOmitted || graph_.producer(id) == nullptr) continue;
      const double brought = probes_[index_of(graph_.value(id).producer)].drift;
      drift = std::max(
          drift, brought / (results[i].history.has_jumped ? 1 : std::abs(variation.loudness)));
    }
    const reference::Noise noise =
        reference::Noise(variation, contract_).branch(position).branch(i);
    const reference::Amount amount{.relative = 4 * drift,
                                   .absolute = 4 * drift * typical_size(results[i].values)};
    results[i].values = changed(results[i].values, [&](const reference::Block& block) {
      noise.add(block, amount, float_format(dtype));
    });
  }
  Probe& probe = probes_[position];
  probe.drift = relative_error(probed(results.front().values), probe.exact);
  if (variation.is_lifelike()) probe.squares += probe.drift * probe.drift;
}

std::string RoundingEstimate::amplifier() const {
  const std::vector<Node>& nodes = graph_.nodes();
  // A spread only counts as far as it lasts. A mean near zero has a large one, which then vanishes.
  std::vector<double> lasting(graph_.values().size());
  std::vector<double> spreads(nodes.size());
  for (const ValueId id : graph_.outputs()) lasting[index_of(id)] = INFINITY;
  for (size_t position = nodes.size(); position-- > 0;) {
    double later = 0;
    for (const ValueId id : nodes[position].results) later = std::max(later, lasting[index_of(id)]);
    spreads[position] =
        std::min(later, std::sqrt(probes_[position].squares / std::ceil(runs_ / 2.0)));
    for (const ValueId id : nodes[position].operands) {
      if (id != kOmitted)
        lasting[index_of(id)] = std::max(lasting[index_of(id)], spreads[position]);
    }
  }

  std::optional<size_t> found;
  double most = 0;
  for (size_t position = 0; position < nodes.size(); ++position) {
    double before = 0;
    for (const ValueId id : nodes[position].operands) {
      if (id != kOmitted && graph_.producer(id) != nullptr)
        before = std::max(before, spreads[index_of(graph_.value(id).producer)]);
    }
    const double growth = (spreads[position] * spreads[position]) - (before * before);
    if (growth <= most) continue;
    most = growth;
    found = position;
  }
  return found ? describe_node(graph_, *found) : "";
}

std::vector<LayerShare> RoundingEstimate::sources(size_t output,
                                                  const std::function<void(double)>& on_progress) {
  const std::vector<Layer> layers = layers_of(graph_);
  const Array& exact = spreads_[output].exact();
  const auto size = static_cast<size_t>(exact.size());
  std::vector<LayerShare> shares;
  double total = 0;
  for (const Layer& layer : layers) {
    const Array values =
        sampler_.run({variation_for(0, 1), layer.has_node})[output].values.packed();
    shares.push_back(
        {layer.name, std::pow(relative_error({values.data(), size}, {exact.data(), size}), 2)});
    total += shares.back().share;
    if (on_progress)
      on_progress(static_cast<double>(shares.size()) / static_cast<double>(layers.size()));
  }
  if (total == 0) return {};
  for (LayerShare& own : shares) own.share /= total;
  std::ranges::sort(shares, std::greater(), &LayerShare::share);
  return shares;
}

}  // namespace tgauge
