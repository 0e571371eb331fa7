#pragma once

#include <array>
#include <functional>
#include <optional>
#include <unordered_set>

#include "reduce/reducer.h"

namespace tgauge::reduction {

/// A case only replaces another if this is smaller, so every search ends.
using Complexity = std::array<double, 9>;

Complexity complexity_of(const Case& subject);

/// The state of one reduction. Steps propose candidates, and it keeps those that still fail.
class Search {
 public:
  struct Cancelled : std::exception {};

  Search(Case failing, const ReduceOptions& options)
      : options_(options), best_(std::move(failing)), complexity_(complexity_of(best_)) {}

  const Case& best() const { return best_; }
  /// An accepted candidate invalidates this.
  const Graph& graph() const { return best_.graph; }
  int64_t checks() const { return checks_; }
  int64_t improvements() const { return improvements_; }

  /// Whether the graph that `make` builds has become the best. `make` may break an op's
  /// constraints: the builder then rejects it, and it is no candidate.
  bool attempt(const std::function<Graph()>& make);
  bool attempt(Case candidate);

  /// What the reference computes for a value of the best graph.
  const Tensor& value_of(ValueId id);

 private:
  bool is_well_defined(const Graph& graph) const;

  const ReduceOptions& options_;
  Case best_;
  Complexity complexity_;
  std::vector<Tensor> values_;
  std::unordered_set<size_t> tried_;
  int64_t checks_ = 0;
  int64_t improvements_ = 0;
};

/// Calls `remove(begin, end)` for ever smaller ranges of `count()` things, from the back. It
/// returns whether they are gone.
void remove_in_chunks(const std::function<int64_t()>& count,
                      const std::function<bool(int64_t, int64_t)>& remove);

}  // namespace tgauge::reduction
