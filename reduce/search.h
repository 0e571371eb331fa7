#pragma once

#include <array>
#include <exception>
#include <unordered_set>

#include "reduce/reducer.h"

namespace tgauge::reduction {

/// A case only replaces another if this is smaller, so every search ends.
using Complexity = std::array<double, 15>;
Complexity complexity_of(const Case& test_case);

/// Whether a change may have altered what the remaining nodes compute.
enum class Values : uint8_t { Changed, Kept };

/// The state of one reduction. Steps propose candidates, and it keeps those that still fail.
///
/// With several jobs, a candidate waits until there is one for each job. A step then learns of a
/// success only later, and what it skipped because of that comes up again in the next round.
class Search {
 public:
  struct Cancelled : std::exception {};

  Search(Case failing, const ReduceOptions& options)
      : options_(options),
        best_(std::move(failing)),
        complexity_(complexity_of(best_)),
        wrong_output_(options.wrong_output) {}

  const ReduceOptions& options() const { return options_; }
  const Case& best() const { return best_; }
  /// An accepted candidate invalidates this.
  const Graph& graph() const { return best_.graph; }
  std::optional<size_t> wrong_output() const { return wrong_output_; }
  int64_t checks() const { return checks_; }
  int64_t improvements() const { return improvements_; }

  /// Whether there is a new best. `make` may break an op's constraints: the builder then rejects
  /// it, and it is no candidate.
  bool attempt(const std::function<Graph()>& make, Values values = Values::Changed);
  bool attempt(Case candidate, Values values = Values::Changed);
  /// Tries the candidates that are waiting.
  bool settle();

  /// For a change that makes the case larger at first: if it still fails, `shrink` goes to work on
  /// it, and the result is kept if it is smaller than the best.
  bool detour(Graph larger, void (*shrink)(Search&));

  /// Lets `shrink` work on a part of the case, from which `complete` makes each candidate.
  void shrink_part(Graph part, void (*shrink)(Search&),
                   const std::function<Graph(const Graph&)>& complete);

  /// What the reference computes for a value of the best graph.
  const Tensor& value_of(ValueId id);

 private:
  struct Candidate {
    Case test_case;
    Values values;
  };

  bool is_admitted(const Case& candidate) const;
  /// Nothing, if the candidate is not well-defined.
  std::optional<Trial> trial_of(const Candidate& candidate, int job) const;
  void adopt(Case smaller, std::optional<size_t> wrong_output);

  const ReduceOptions& options_;
  Case best_;
  Complexity complexity_;
  std::optional<size_t> wrong_output_;
  std::vector<Tensor> values_;
  std::vector<Candidate> waiting_;
  /// Hashes of the candidates that didn't fail.
  std::unordered_set<size_t> rejected_;
  int64_t checks_ = 0;
  int64_t improvements_ = 0;
};

/// Calls `remove(begin, end)` for ever smaller ranges of `count()` things, from the back.
void remove_in_chunks(const std::function<int64_t()>& count,
                      const std::function<void(int64_t, int64_t)>& remove);

}  // namespace tgauge::reduction
