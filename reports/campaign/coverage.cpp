#include "reports/campaign/coverage.h"

#include <cmath>
#include <map>

#include "ir/base/limits.h"
#include "reports/campaign/findings.h"
#include "reports/html/figures.h"
#include "reports/html/widgets.h"

namespace tgauge {
namespace {

using html::element;
using html::Markup;

/// In a larger finding, most ops are bystanders.
constexpr size_t kMostNodesMarked = 4;
constexpr int kShades = 4;

class CoverageTables {
 public:
  CoverageTables(const CampaignRecord& record, const TargetRecord& target) : tally_(target.tally) {
    for (size_t i = 0; i < record.findings.size(); ++i) {
      const Finding& finding = record.findings[i];
      if (finding.setup.is_same_compiler(target.setup))
        mark(finding.reduced.graph, finding_anchor(record, i));
    }
    for (const auto& [op, counts] : tally_.ops) most_ = std::max(most_, std::ranges::max(counts));
    std::map<Family, Markup> rows;
    for (const OpDef* op : all_ops()) rows[op->family] += row_of(*op);
    for (const auto& [family, body] : rows)
      tables_ += element("table", element("thead", head_of(family)), element("tbody", body), "\n");
  }

  std::string summary() const {
    return fmt::format("{} of {} ops, and {} of {} legal pairs of op and dtype", ops_tried_,
                       all_ops().size(), html::grouped(tried_), html::grouped(legal_));
  }

  Markup tables() const {
    Markup legend;
    for (int shade = 1; shade <= kShades; ++shade) {
      if (least_of(shade) < least_of(shade + 1) && least_of(shade) <= most_) {
        legend += html::legend_key(fmt::format("shade{}", shade),
                                   "from " + html::amount(least_of(shade), "node"));
      }
    }
    legend += html::legend_key("untried", "legal, but not tried");
    if (!anchors_.empty()) legend += html::legend_key("wrong", "in a finding; click to see it");
    return html::sequence(element("p.legend", legend), element("div.coverage", tables_));
  }

 private:
  using Cell = std::pair<std::string_view, DType>;

  void mark(const Graph& graph, const std::string& anchor) {
    if (graph.nodes().size() > kMostNodesMarked) return;
    for (const Node& node : graph.nodes()) {
      const size_t typed = node.op.def().typed_operand;
      const ValueId id = node.has_operand(typed) ? node.operands[typed] : node.results.front();
      anchors_.emplace(Cell(node.op.name(), graph.type(id).dtype), anchor);
    }
  }

  /// Each shade starts at a power of one base, which is the least that reaches the largest count.
  int64_t least_of(int shade) const {
    const double base = std::ceil(std::pow(static_cast<double>(most_), 1.0 / kShades));
    return std::llround(std::pow(base, shade - 1));
  }

  static Markup head_of(Family family) {
    Markup cells = element("th", to_string(family));
    for (const DType dtype : kAllDTypes) cells += element("th", element("span", to_string(dtype)));
    return element("tr", cells);
  }

  Markup cell_of(const OpDef& op, DType dtype, int64_t count) {
    const bool is_legal = (op.dtypes_in(limits::kNewestOpset) - op.lacked_dtypes).contains(dtype);
    if (count == 0 && !is_legal) return element("td");
    ++legal_;
    tried_ += count > 0 ? 1 : 0;
    int shade = kShades;
    while (shade > 1 && (count < least_of(shade) || least_of(shade) == 1)) --shade;
    const auto anchor = anchors_.find({op.name, dtype});
    return element("td",
                   {{"class", count == 0 ? "untried" : fmt::format("shade{}", shade)},
                    {"title", fmt::format("{} on {}: {}", op.name, to_string(dtype),
                                          html::amount(count, "node"))}},
                   anchor == anchors_.end() ? Markup() : html::link_to(anchor->second, "finding"));
  }

  Markup row_of(const OpDef& op) {
    const auto found = tally_.ops.find(op.name);
    const Tally::ByDType counts = found == tally_.ops.end() ? Tally::ByDType{} : found->second;
    ops_tried_ += found == tally_.ops.end() ? 0 : 1;
    Markup cells = element("th", op.name);
    for (size_t i = 0; i < counts.size(); ++i) cells += cell_of(op, kAllDTypes[i], counts[i]);
    return element("tr", cells);
  }

  const Tally& tally_;
  std::map<Cell, std::string> anchors_;
  int64_t most_ = 2;
  int64_t ops_tried_ = 0;
  int64_t tried_ = 0;
  int64_t legal_ = 0;
  Markup tables_;
};

}  // namespace

Markup coverage_section(const CampaignRecord& record, const std::vector<TargetSummary>& targets) {
  Markup cards;
  for (const TargetSummary& target : targets) {
    const auto add_card = [&](const std::string& summary, const Markup& body) {
      const Markup heading = html::sequence(element("b", compiler_text(target.setup)), " ",
                                            target.version, ": ", summary);
      cards += element("div.card", html::folded(heading, body, cards.empty()));
    };
    std::vector<std::string> functions;
    for (const auto& [name, programs] : target.tally.torch_ops())
      functions.push_back(fmt::format("{} ({})", name, html::grouped(programs)));
    if (!functions.empty()) {
      add_card(counted(std::ssize(functions), "PyTorch function"),
               element("p", "With the programs that called each: ", join(functions)));
    }
    if (target.tally.nodes == 0 && !functions.empty()) continue;
    const CoverageTables coverage(record, target);
    add_card(coverage.summary(), coverage.tables());
  }
  return cards.empty() ? cards : element("div.stack", cards);
}

}  // namespace tgauge
