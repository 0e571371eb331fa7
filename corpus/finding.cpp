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

std::string cause_of(const Subject& subject, const Outcome& outcome, const Graph& reduced) {
  return fmt::format("{}{}: {}{} in {}", subject.target,
                     subject.fault.empty() ? "" : " with " + subject.fault, outcome.symptom(),
                     outcome.special_values ? " on special values" : "", join(ops_in(reduced)));
}

std::string slug_of(const Graph& graph) {
  const std::set<std::string_view> ops = ops_in(graph);
  Names first(ops.begin(), ops.end());
  first.resize(std::min<size_t>(first.size(), 3));
  return first.empty() ? "empty" : lowercase(join(first, "-"));
}

std::string id_of(const std::string& cause, const Outcome& outcome, const Graph& reduced) {
  return fmt::format("{}-{}-{}", to_string(outcome.verdict), slug_of(reduced),
                     fingerprint(cause).substr(8));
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
