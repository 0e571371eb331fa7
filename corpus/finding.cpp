#include "corpus/finding.h"

#include <fmt/core.h>

#include <numeric>
#include <set>

namespace tgauge {
namespace {

std::set<std::string_view> ops_in(const Graph& graph) {
  std::set<std::string_view> ops;
  for (const Node& node : graph.nodes()) ops.insert(node.op.name());
  return ops;
}

}  // namespace

std::string fingerprint(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325U;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3U;
  return fmt::format("{:016x}", hash);
}

std::string slug_of(const Graph& graph) {
  const std::set<std::string_view> ops = ops_in(graph);
  Names first(ops.begin(), ops.end());
  first.resize(std::min<size_t>(first.size(), 3));
  return first.empty() ? "empty" : lowercase(join(first, "-"));
}

std::string id_of(const Finding& finding) {
  const std::string key = finding.subject.target + finding.subject.fault + finding.cause.text();
  return fmt::format("{}-{}-{}", to_string(finding.cause.verdict), slug_of(finding.reduced.graph),
                     fingerprint(key).substr(8));
}

std::string subject_flags(const Subject& subject) {
  std::string flags = "--target " + shell_word(subject.target);
  if (!subject.fault.empty()) flags += " --fault " + shell_word(subject.fault);
  if (!subject.baseline.empty()) flags += " --baseline " + shell_word(subject.baseline);
  for (const std::string& word : subject.limit_flags) flags += " " + shell_word(word);
  return flags;
}

int64_t Tally::failures() const {
  return std::accumulate(verdicts.begin() + static_cast<ptrdiff_t>(Verdict::Mismatch),
                         verdicts.end(), int64_t{0});
}

void Tally::add(const Graph& graph, const Outcome& outcome) {
  ++cases;
  for (const Decision& decision : outcome.decisions)
    ++(decision.refusal.empty() ? parts[decision.part].applied : parts[decision.part].refused);
  ++verdicts[static_cast<size_t>(outcome.verdict)];
  constexpr size_t kMostRefusals = 1000;
  if (outcome.verdict == Verdict::Unsupported && refusals.size() < kMostRefusals)
    ++refusals[outcome.gist()];
  nodes += std::ssize(graph.nodes());
  elements += outcome.elements;
  decided_elements += outcome.decided_elements;
  judged += is_finding(outcome.verdict) ? 1 : outcome.decided();
  for (const Node& node : graph.nodes()) {
    ++ops[node.op.name()];
    ++dtypes[static_cast<size_t>(graph.type(node.results.front()).dtype)];
  }
}

}  // namespace tgauge
