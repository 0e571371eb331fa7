#include "reduce/search.h"

#include <algorithm>

#include "ir/base/error.h"
#include "ir/graph/rewriter.h"
#include "ir/json/case_json.h"
#include "reference/reference.h"

namespace tgauge::reduction {

bool Search::attempt(const std::function<Graph()>& make) {
  std::optional<Graph> candidate;
  try {
    candidate = pruned(make(), UnusedInputs::Drop);
  } catch (const InputError&) {
    return false;
  } catch (const UnsupportedError&) {
    return false;
  }
  return attempt(best_.with_graph(std::move(*candidate)));
}

bool Search::is_well_defined(const Graph& graph) const {
  try {
    fast_expectations(graph, options_.contract);
    return true;
  } catch (const Undefined&) {
    return false;
  } catch (const UnsupportedError&) {
    return false;
  }
}

bool Search::attempt(Case candidate) {
  if (options_.cancelled && options_.cancelled()) throw Cancelled();
  const Graph& graph = candidate.graph;
  const Complexity complexity = complexity_of(candidate);
  if (graph.outputs().empty() || !(complexity < complexity_)) return false;
  if (!options_.profile.admits(graph) || (candidate.opset && first_opset(graph) > *candidate.opset))
    return false;
  if (!tried_.insert(std::hash<std::string>()(case_text(candidate))).second ||
      !is_well_defined(graph))
    return false;

  ++checks_;
  if (!options_.still_fails(candidate)) return false;
  best_ = std::move(candidate);
  complexity_ = complexity;
  values_.clear();
  ++improvements_;
  if (options_.on_progress) options_.on_progress(best_);
  return true;
}

const Tensor& Search::value_of(ValueId id) {
  if (values_.empty()) {
    // Program order gives each value one definite answer, however deep the graph.
    const Contract strict = contract_named("strict");
    GrowingEvaluation evaluation(graph(), strict);
    GrowingEvaluation fallback(graph(), options_.contract);
    GrowingEvaluation* source = &evaluation;
    try {
      evaluation.catch_up();
    } catch (const Undefined&) {
      fallback.catch_up();
      source = &fallback;
    }
    for (size_t value = 0; value < graph().values().size(); ++value) {
      values_.push_back(source->expectation(static_cast<ValueId>(value)).rounded());
    }
  }
  return values_[index_of(id)];
}

void remove_in_chunks(const std::function<int64_t()>& count,
                      const std::function<bool(int64_t, int64_t)>& remove) {
  for (int64_t chunk = (count() + 1) / 2; chunk > 0;
       chunk = chunk == 1 ? 0 : std::min(chunk + 1, count() + 1) / 2) {
    for (int64_t end = count(); end > 0; end = std::min(end - chunk, count())) {
      remove(std::max<int64_t>(end - chunk, 0), end);
    }
  }
}

}  // namespace tgauge::reduction
