#include "corpus/minimisation.h"

#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <tuple>

#include "corpus/regressions.h"
#include "corpus/set_cover.h"
#include "ir/base/file_changes.h"
#include "ir/base/limits.h"
#include "ir/base/paths.h"
#include "ir/json/contract_json.h"
#include "ir/output/data_files.h"

namespace tgauge {
namespace {

void add_schedule(const Schedule& schedule, CaseFeatures& features) {
  if (schedule.opt_level) features.insert(fmt::format("level {}", *schedule.opt_level));
  for (const std::string& pass : schedule.passes) features.insert("pass " + pass);
  for (const Step& step : schedule.steps)
    features.insert(fmt::format("step {}{}", to_string(step.kind), step.masked ? ", masked" : ""));
}

/// Without links, dots or a closing slash.
fs::path resolved(const fs::path& folder) {
  const fs::path path = fs::weakly_canonical(fs::absolute(folder));
  return path.has_filename() ? path : path.parent_path();
}

/// The dropped cases, and those of their data files that no kept case names.
std::set<fs::path> files_left_out(const Selection& selection) {
  std::set<fs::path> data;
  for (const fs::path& path : selection.dropped) {
    if (const fs::path file = data_file_for(path, 1); fs::exists(file)) data.insert(file);
    for (const fs::path& file : data_files_of(path)) {
      if (is_named_after(file, path)) data.insert(file);
    }
  }
  for (const fs::path& path : selection.kept) {
    if (data.empty()) break;
    // Its text is searched, since it may be a case that can't be read.
    const bool is_readable = fs::is_regular_file(path) && fs::file_size(path) <= limits::kJsonBytes;
    const std::string text = is_readable ? read_file(path, limits::kJsonBytes) : "";
    std::erase_if(data, [&](const fs::path& file) {
      return text.find(file.filename().string()) != std::string::npos;
    });
  }
  data.insert(selection.dropped.begin(), selection.dropped.end());
  return data;
}

}  // namespace

CaseFeatures features_of(const Case& test_case) {
  const Graph& graph = test_case.graph;
  CaseFeatures features = cause_of({}, {}, graph).traits;
  for (const Node& node : graph.nodes()) {
    if (is_opaque(node)) continue;
    const DType typed = graph.type(node.operands[node.op.def().typed_operand]).dtype;
    features.insert(fmt::format("{} from {} to {}", node.op.name(), to_string(typed),
                                to_string(graph.type(node.results.front()).dtype)));
  }
  add_schedule(test_case.schedule, features);
  features.insert("contract " + (test_case.contract ? json_line(contract_json(*test_case.contract))
                                                    : "not given"));
  return features;
}

CaseFeatures features_of(const Outcome& outcome) {
  CaseFeatures features{fmt::format("verdict {}", to_string(outcome.verdict))};
  for (const Decision& decision : outcome.decisions)
    features.insert((decision.refusal.empty() ? "applied " : "refused ") + decision.part);
  return features;
}

Selection select_cases(std::vector<Candidate> candidates) {
  std::ranges::sort(candidates, {},
                    [](const Candidate& one) { return std::tie(one.nodes, one.path); });
  CaseFeatures all;
  std::vector<CaseFeatures> sets;
  for (Candidate& candidate : candidates) {
    all.insert(candidate.features.begin(), candidate.features.end());
    // No other case has this feature.
    if (candidate.is_pinned) candidate.features.insert("being " + candidate.path.string());
    sets.push_back(std::move(candidate.features));
  }
  const Cover cover = smallest_cover(sets);
  Selection selection{.features = std::ssize(all), .is_smallest = cover.is_smallest};
  for (size_t i = 0; i < candidates.size(); ++i) {
    (std::ranges::binary_search(cover.chosen, i) ? selection.kept : selection.dropped)
        .push_back(candidates[i].path);
  }
  std::ranges::sort(selection.kept);
  std::ranges::sort(selection.dropped);
  return selection;
}

void check_copy_destination(const fs::path& corpus, const fs::path& out) {
  require(!out.empty(), "give the path of a new folder");
  require(!lies_in(resolved(out), resolved(corpus)),
          "{} lies in the corpus, which is never changed; choose a folder outside it",
          in_quotes(out.string()));
  require(!fs::exists(out) || (fs::is_directory(out) && fs::is_empty(out)),
          "{} exists, and is never overwritten; choose a new folder", in_quotes(out.string()));
}

void copy_selection(const fs::path& corpus, const Selection& selection, const fs::path& out) {
  const std::set<fs::path> left_out = files_left_out(selection);
  const HeldSignals held;
  const fs::path partial = fmt::format("{}.{}.partial", resolved(out).string(), getpid());
  try {
    for (const fs::path& file : corpus_contents(corpus)) {
      if (left_out.contains(file)) continue;
      const fs::path copy = partial / file.lexically_relative(corpus);
      fs::create_directories(copy.parent_path());
      // A link is followed, since it might lead nowhere from the new place.
      fs::copy(file, copy,
               fs::exists(file) ? fs::copy_options::none : fs::copy_options::copy_symlinks);
    }
    fs::rename(partial, resolved(out));
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(partial, ignored);
    throw;
  }
}

}  // namespace tgauge
