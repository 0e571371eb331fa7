#include "corpus/tally.h"

#include <cmath>
#include <numeric>

namespace tgauge {
namespace {

constexpr std::string_view kTorch = "torch.";

template <size_t Size>
void add_each(std::array<int64_t, Size>& sums, const std::array<int64_t, Size>& counts) {
  for (size_t i = 0; i < Size; ++i) sums[i] += counts[i];
}

}  // namespace

int64_t Tally::failures() const {
  return std::accumulate(verdicts.begin() + static_cast<ptrdiff_t>(Verdict::Mismatch),
                         verdicts.end(), int64_t{0});
}

double Tally::compared_share() const {
  const int64_t unanswered = failures() - count(Verdict::Mismatch) - count(Verdict::Divergent);
  return cases == 0 ? 0 : (judged - static_cast<double>(unanswered)) / static_cast<double>(cases);
}

void Tally::add_baseline(const Outcome& outcome) {
  const bool is_open = !is_finding(outcome.verdict) && outcome.decided_elements < outcome.elements;
  if (!is_open && outcome.verdict != Verdict::Divergent) return;
  ++baseline_asked;
  if (outcome.baseline_failure.empty()) {
    ++baseline_answered;
  } else {
    baseline_failure = outcome.baseline_failure.substr(0, outcome.baseline_failure.find('\n'));
  }
}

void Tally::add_refusals(const std::string& reason, int64_t count) {
  constexpr size_t kMostReasons = 1000;
  if (refusals.size() < kMostReasons || refusals.contains(reason)) refusals[reason] += count;
}

void Tally::add(const Graph& graph, const Outcome& outcome) {
  ++cases;
  for (const Decision& decision : outcome.decisions)
    ++(decision.refusal.empty() ? parts[decision.part].applied : parts[decision.part].refused);
  ++verdicts[static_cast<size_t>(outcome.verdict)];
  if (outcome.verdict == Verdict::Unsupported) add_refusals(outcome.gist(), 1);
  nodes += std::ssize(graph.nodes());
  elements += outcome.elements;
  decided_elements += outcome.decided_elements;
  // Multiples of 2^-20 sum exactly, so the order of jobs and shards doesn't show.
  judged += is_finding(outcome.verdict) ? 1 : std::floor(outcome.decided() * 0x1p20) * 0x1p-20;
  for (const Node& node : graph.nodes()) {
    const auto column = [&](ValueId id) { return static_cast<size_t>(graph.type(id).dtype); };
    const size_t typed = node.op.def().typed_operand;
    const ValueId result = node.results.front();
    ++ops[std::string(node.op.name())]
         [column(node.has_operand(typed) ? node.operands[typed] : result)];
    ++dtypes[column(result)];
  }
}

void Tally::add_functions(const std::set<std::string>& functions) {
  for (const std::string& name : functions) ++ops[std::string(kTorch) + name][index_of(DType::F32)];
}

std::map<std::string, int64_t> Tally::torch_ops() const {
  std::map<std::string, int64_t> functions;
  for (const auto& [op, counts] : ops) {
    if (op.starts_with(kTorch)) functions[op.substr(kTorch.size())] = counts[index_of(DType::F32)];
  }
  return functions;
}

Tally& Tally::operator+=(const Tally& other) {
  cases += other.cases;
  add_each(verdicts, other.verdicts);
  nodes += other.nodes;
  elements += other.elements;
  decided_elements += other.decided_elements;
  judged += other.judged;
  baseline_asked += other.baseline_asked;
  baseline_answered += other.baseline_answered;
  if (!other.baseline_failure.empty()) baseline_failure = other.baseline_failure;
  for (const auto& [op, counts] : other.ops) add_each(ops[op], counts);
  add_each(dtypes, other.dtypes);
  for (const auto& [reason, count] : other.refusals) add_refusals(reason, count);
  for (const auto& [part, uses] : other.parts) {
    parts[part].applied += uses.applied;
    parts[part].refused += uses.refused;
  }
  return *this;
}

}  // namespace tgauge
