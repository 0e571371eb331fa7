#include "reduce/search.h"

#include <algorithm>
#include <future>
#include <utility>

#include "ir/base/error.h"
#include "ir/graph/printer.h"
#include "ir/graph/rewriter.h"
#include "ir/onnx/part.h"
#include "reference/tracing.h"
#include "reference/undefined.h"

namespace tgauge::reduction {
namespace {

size_t hash_of(const Case& test_case) {
  const std::hash<std::string_view> hash;
  size_t sum = hash(to_string(test_case.graph) + join(choices_of(test_case.schedule))) +
               test_case.schedule.opt_level.value_or(0);
  for (const ValueId id : test_case.graph.leaves())
    sum = (sum * 31) + hash(test_case.graph.data(id).bytes());
  if (test_case.is_traced) sum = (sum * 31) + hash(*test_case.onnx_source);
  for (const Run& run : test_case.earlier_runs) {
    for (const Tensor& input : run.inputs) sum = (sum * 31) + hash(input.bytes());
  }
  return sum;
}

/// ONNX needs an Identity for an output that is no node's result, or is an output twice. This
/// counts those that the profile rules out.
int64_t forbidden_copies(const Graph& graph, const Profile& profile) {
  int64_t count = 0;
  std::unordered_set<ValueId> seen;
  for (const ValueId id : graph.outputs()) {
    if (graph.producer(id) != nullptr && seen.insert(id).second) continue;
    Builder copy;
    copy.add(Op::Identity, {copy.parameter(graph.type(id))});
    if (!profile.admits(copy.graph())) ++count;
  }
  return count;
}

}  // namespace

bool Search::attempt(const std::function<Graph()>& make, Values values) {
  std::optional<Graph> candidate;
  try {
    candidate = pruned(make(), UnusedInputs::Drop);
    const auto counts = [](const Node& node) { return node.op.def().count != nullptr; };
    if (values == Values::Changed && std::ranges::any_of(candidate->nodes(), counts))
      candidate = recounted(*candidate);
  } catch (const InputError&) {
    return false;
  } catch (const UnsupportedError&) {
    return false;
  } catch (const Undefined&) {
    return false;
  }
  return attempt(best_.with_graph(std::move(*candidate)), values);
}

bool Search::is_admitted(const Case& candidate) const {
  if (options_.cancelled && options_.cancelled()) throw Cancelled();
  const Graph& graph = candidate.graph;
  return !graph.outputs().empty() && options_.profile.admits(graph) &&
         forbidden_copies(graph, options_.profile) <=
             forbidden_copies(best_.graph, options_.profile) &&
         first_opset(graph) <= candidate.opset.value_or(limits::kNewestOpset) &&
         !rejected_.contains(hash_of(candidate));
}

bool Search::attempt(Case candidate, Values values) {
  if (!(complexity_of(candidate) < complexity_) || !is_admitted(candidate)) return false;
  if (options_.cuts_model && values == Values::Kept && best_.onnx_source != nullptr)
    candidate.onnx_source = cut_from(best_, candidate.graph).onnx_source;
  waiting_.push_back({std::move(candidate), values});
  return std::ssize(waiting_) >= options_.jobs && settle();
}

std::optional<Trial> Search::trial_of(const Candidate& candidate, int job) const {
  const auto& [test_case, values] = candidate;
  if (values == Values::Kept && (options_.cuts_model || is_costly(test_case.graph)))
    return options_.test(test_case, nullptr, job);
  Expectations expected;
  try {
    expected = fast_expectations(test_case.graph, options_.contract);
  } catch (const Undefined& undefined) {
    // What is left of a deep graph may still have enclosures too wide to prove it defined.
    if (undefined.certain || values != Values::Kept || !options_.is_too_wide) return std::nullopt;
    return options_.test(test_case, nullptr, job);
  } catch (const UnsupportedError&) {
    return std::nullopt;
  }
  return options_.test(test_case, &expected, job);
}

bool Search::settle() {
  std::vector<Candidate> batch = std::exchange(waiting_, {});
  std::vector<std::future<std::optional<Trial>>> running;
  running.reserve(batch.size());
  for (int job = 0; job < std::ssize(batch); ++job) {
    running.push_back(std::async(job == 0 ? std::launch::deferred : std::launch::async,
                                 [&, job] { return trial_of(batch[job], job); }));
  }
  bool adopted = false;
  for (size_t job = 0; job < batch.size(); ++job) {
    const std::optional<Trial> trial = running[job].get();
    checks_ += trial ? 1 : 0;
    if (!trial || !trial->fails) {
      rejected_.insert(hash_of(batch[job].test_case));
    } else if (!std::exchange(adopted, true)) {
      adopt(std::move(batch[job].test_case), trial->wrong_output);
    }
  }
  return adopted;
}

void Search::adopt(Case smaller, std::optional<size_t> wrong_output) {
  best_ = std::move(smaller);
  complexity_ = complexity_of(best_);
  wrong_output_ = wrong_output;
  values_.clear();
  ++improvements_;
  if (options_.on_progress) options_.on_progress(best_);
}

bool Search::detour(Graph larger, void (*shrink)(Search&)) {
  const Candidate start{best_.with_graph(std::move(larger)), Values::Changed};
  if (!is_admitted(start.test_case)) return false;
  rejected_.insert(hash_of(start.test_case));
  const std::optional<Trial> trial = trial_of(start, 0);
  checks_ += trial ? 1 : 0;
  if (!trial || !trial->fails) return false;

  ReduceOptions quiet = options_;
  quiet.wrong_output = trial->wrong_output;
  quiet.on_progress = nullptr;
  Search inner(start.test_case, quiet);
  shrink(inner);
  checks_ += inner.checks_;
  if (!(inner.complexity_ < complexity_)) return false;
  adopt(std::move(inner.best_), inner.wrong_output_);
  return true;
}

void Search::shrink_part(Graph part, void (*shrink)(Search&),
                         const std::function<Graph(const Graph&)>& complete) {
  const auto whole = [&](const Case& own) { return own.with_graph(complete(own.graph)); };
  ReduceOptions partial = options_;
  partial.wrong_output.reset();
  partial.test = [&](const Case& candidate, const Expectations*, int job) {
    try {
      return Trial{trial_of({whole(candidate), Values::Changed}, job).value_or(Trial()).fails};
    } catch (const InputError&) {
      return Trial();
    }
  };
  partial.on_progress = [&](const Case& smaller) {
    Case candidate = whole(smaller);
    if (complexity_of(candidate) < complexity_) adopt(std::move(candidate), std::nullopt);
  };
  const Case start = best_.with_graph(std::move(part));
  ++checks_;
  if (!partial.test(start, nullptr, 0).fails) return;
  Search inner(start, partial);
  shrink(inner);
  checks_ += inner.checks_;
}

const Tensor& Search::value_of(ValueId id) {
  if (values_.empty()) values_ = values_node_by_node(graph(), options_.contract);
  return values_[index_of(id)];
}

void remove_in_chunks(const std::function<int64_t()>& count,
                      const std::function<void(int64_t, int64_t)>& remove) {
  for (int64_t chunk = (count() + 1) / 2; chunk > 0;
       chunk = chunk == 1 ? 0 : std::min(chunk + 1, count() + 1) / 2) {
    for (int64_t end = count(); end > 0; end = std::min(end - chunk, count())) {
      remove(std::max<int64_t>(end - chunk, 0), end);
    }
  }
}

}  // namespace tgauge::reduction
