#include "reports/markdown.h"

#include <fmt/format.h>

#include <algorithm>
#include <regex>
#include <sstream>

#include "ir/case/forms.h"
#include "ir/graph/printer.h"
#include "ir/onnx/model_text.h"
#include "reference/unclear.h"
#include "reports/estimate_text.h"
#include "reports/spec_rules.h"

namespace tgauge {
namespace {

constexpr size_t kMostNodesShown = 60;

/// Its fence is longer than any run of backticks inside.
std::string code_block(const std::string& text, std::string_view language = "text") {
  std::string fence = "```";
  while (text.find(fence) != std::string::npos) fence += '`';
  std::istringstream lines(text);
  std::string block = fmt::format("{}{}\n", fence, language);
  for (std::string line; std::getline(lines, line);) block += printable(line) + "\n";
  return block + fence + "\n\n";
}

std::string row(std::string_view label, std::string_view text) {
  return text.empty() ? "" : fmt::format("{:<13}{}\n", label, printable(text));
}

/// Plain words are safe outside a code block.
bool is_plain(std::string_view words) {
  return std::ranges::all_of(words, [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-. +").find(static_cast<char>(c)) != std::string_view::npos;
  });
}

/// Without the level or the back end that comes before an optimisation's name.
std::string blame_in_title(const Cause& cause) {
  const std::string name = std::regex_replace(cause.culprit, std::regex(R"(\w+(/|: ))"), "");
  return cause.is_optimisation && is_plain(name) ? ", from " + name : "";
}

std::string title(const Finding& finding) {
  const Verdict verdict = finding.outcome.verdict;
  std::string_view what = finding.outcome.wrong ? "Wrong result" : "Wrong shape or dtype";
  const std::string of_aspect = "Wrong " + finding.outcome.aspect;
  if (!finding.outcome.aspect.empty()) what = of_aspect;
  if (verdict == Verdict::Crash) what = "Crash";
  if (verdict == Verdict::Timeout) what = "Hang";
  if (verdict == Verdict::CompileError) what = "Compile error";
  if (verdict == Verdict::MemoryError) what = "Memory error";
  if (verdict == Verdict::Divergent) what = "Diverging results";
  std::vector<std::string> ops;
  for (const std::string_view op : op_names(finding.reduced)) {
    if (ops.size() < 4 && is_plain(op)) ops.emplace_back(op);
  }
  return fmt::format("# {} in {}{}\n\n", what, ops.empty() ? "a graph of no node" : join(ops),
                     blame_in_title(finding.cause));
}

std::string setting(const Finding& finding) {
  const Case& reduced = finding.reduced;
  return code_block(row("target", finding.setup.target) + row("version", finding.version) +
                    row("fault", finding.setup.fault) + row("baseline", finding.setup.baseline) +
                    row("blame", finding.cause.culprit) +
                    row("schedule", join(choices_of(reduced.schedule), "; ")) +
                    row("opset", reduced.opset ? std::to_string(*reduced.opset) : "") +
                    row("contract", reduced.contract->name) +
                    row("Tensorgauge", product_version()));
}

std::string result(const Outcome& outcome) {
  const auto& wrong = outcome.wrong;
  if (!wrong) {
    std::string text = outcome.message + "\n";
    for (const auto& [label, words] : estimate_rows(outcome)) text += row(label, words);
    return code_block(text);
  }
  return code_block(
      row("element", wrong->name + (wrong->index.empty() ? "" : list_text(wrong->index))) +
      row("actual", wrong->actual) + row("expected", wrong->exact) +
      row("permitted", wrong->permitted) +
      row("wrong", fmt::format("{} of {}", wrong->wrong, counted(wrong->total, "element"))));
}

std::string reasoning(const Finding& finding, bool is_specified) {
  const Outcome& outcome = finding.outcome;
  if (outcome.verdict == Verdict::Divergent) {
    return "This is no proof. The error is far beyond an estimate of what rounding does to this "
           "program, but the worst case that the contract permits is wider still.\n\n";
  }
  const Graph& graph = finding.reduced.graph;
  std::string text = fmt::format("The graph is legal{}{}.", has_onnx_form(graph) ? " ONNX" : "",
                                 is_specified ? ", and has a defined result on these inputs" : "");
  if (finding.reduced.torch != nullptr) {
    text = outcome.is_eager ? kEagerNote
                            : "The program has a defined result, and eager PyTorch gives it.";
  }
  if (has_opaque_nodes(graph))
    text = "The graph has an op that Tensorgauge lacks, so check that its operands are legal.";
  if (!outcome.wrong) return text + "\n\n";
  if (std::ranges::none_of(graph.values(), [](auto& value) { return is_float(value.type.dtype); }))
    return text + " It has only integers and booleans, which are exact.\n\n";

  Names terms;
  for (const Term term : terms_of(*finding.reduced.contract)) terms.push_back(to_string(term));
  text += " The expected value was computed in arbitrary precision. The permitted range holds ";
  text += terms.empty() ? "the result of IEEE operations in program order"
                        : "every result that these freedoms can give together: " + join(terms);
  text += ". The actual value lies outside it, so rounding doesn't explain it.";
  if (outcome.special_values) text += " The program involves a NaN or an infinity.";
  return text + "\n\n";
}

std::string definitions(const Finding& finding) {
  const Case& reduced = finding.reduced;
  std::vector<std::string> links;
  for (const std::string_view name : op_names(reduced)) {
    const OpDef* op = reduced.torch == nullptr ? find_op(name) : nullptr;
    if (op != nullptr && op->is_listed() && op->domain.empty())
      links.push_back(fmt::format("[{0}](https://onnx.ai/onnx/operators/onnx__{0}.html)", name));
  }
  if (links.empty()) return "";
  std::string text = "The expected result follows ONNX's definition of " + join(links) + ".\n\n";
  if (finding.outcome.verdict != Verdict::Mismatch) return text;
  const std::vector<std::string_view> rules = spec_rules(reduced.graph);
  for (const std::string_view rule : rules) text += fmt::format("- {}\n", rule);
  return rules.empty() ? text : text + "\n";
}

std::string stand_ins(const Cause& cause) {
  std::map<std::string, std::vector<std::string>> by_op;
  for (const auto& [op, stand_in] : cause.stand_ins) {
    if (is_plain(op) && is_plain(stand_in)) by_op[op].push_back(stand_in);
  }
  std::string text;
  for (const auto& [op, others] : by_op)
    text += fmt::format("It also fails with {} in place of {}.\n\n", join(others, " or "), op);
  return text;
}

std::string program_section(const Finding& finding, const Reproducers& reproducers, bool has_onnx) {
  const Case& reduced = finding.reduced;
  const auto script = reproducers.find(reduced.torch != nullptr ? "repro.py" : "issue.py");
  const bool is_short = std::cmp_less_equal(node_count(reduced), kMostNodesShown);
  if (is_short && script != reproducers.end())
    return "## Script\n\n" + code_block(script->second, "python");
  const std::string heading = reduced.torch != nullptr ? "## Program\n\n" : "## Graph\n\n";
  if (is_short) return heading + code_block(program_text(reduced));
  return fmt::format("{}It has {} nodes; see `{}`.\n\n", heading, node_count(reduced),
                     has_onnx ? "onnx/model.onnx" : "case.json");
}

}  // namespace

std::string markdown_report(const Finding& finding, const Reproducers& reproducers) {
  const Graph& graph = finding.reduced.graph;
  std::string text = title(finding) + setting(finding);
  if (finding.flaky) text += "The failure is flaky: it doesn't show in every run.\n\n";
  const bool has_onnx = finding.reduced.torch == nullptr && has_onnx_form(graph);
  text += program_section(finding, reproducers, has_onnx);
  text += "## Result\n\n" + result(finding.outcome) + stand_ins(finding.cause);
  const std::vector<UnclearPoint> unclear = unclear_points(finding.reduced, finding.outcome);
  text += unclear.empty() ? "## Why this is illegal\n\n" : "## Why this may be illegal\n\n";
  for (const UnclearPoint& point : unclear) text += point.sentence() + "\n\n";
  text += definitions(finding) + reasoning(finding, unclear.empty());
  text += fmt::format("## To reproduce\n\nRun `{}`, which exits with 0 once the failure is gone.",
                      reproducers.contains("repro.py") ? "python repro.py" : "sh repro.sh");
  if (has_onnx)
    text += fmt::format(" The folder `onnx` holds the same case as an ONNX test, with {} outputs.",
                        has_opaque_nodes(graph) ? "unverified" : "correct");
  return text + "\n";
}

}  // namespace tgauge
