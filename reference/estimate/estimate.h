#pragma once

#include "reference/estimate/spread.h"

namespace tgauge {

/// How far the legal answers of a program of any depth spread. It runs the program once in f64, and
/// then again with noise of the size of each node's legal rounding. That is likely to be right, but
/// proves nothing. The same program always gets the same noise. It borrows its arguments.
class RoundingEstimate {
 public:
  /// Makes the exact run. This and `add_run` throw `Undefined` or `UnsupportedError`.
  RoundingEstimate(const Graph& graph, const Contract& contract);

  void add_run();
  /// Of those with noise.
  int runs() const { return runs_; }
  const reference::Spread& spread(size_t output) const { return spreads_[output]; }

  /// The node at which the spread grows the most, described for a report. Empty if there is none.
  std::string amplifier() const;

  /// How much of an output's variance each layer causes, the largest share first. It takes one more
  /// run for each layer.
  std::vector<LayerShare> sources(size_t output, const std::function<void(double)>& on_progress);

 private:
  /// A few elements of a node's first result.
  struct Probe {
    std::vector<double> exact;
    /// Their relative error in the current run, and the sum of its squares over the lifelike runs.
    double drift = 0;
    double squares = 0;
  };

  void follow(size_t position, std::span<reference::Sample> results,
              const reference::Variation& variation);

  const Graph& graph_;
  const Contract& contract_;
  reference::Sampler sampler_;
  std::vector<reference::Spread> spreads_;
  std::vector<Probe> probes_;
  int runs_ = 0;
};

}  // namespace tgauge
