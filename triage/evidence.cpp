#include "triage/evidence.h"

#include <fmt/core.h>

#include "check/comparison.h"
#include "check/enclosing.h"
#include "corpus/store/finding_folder.h"
#include "ir/output/test_folders.h"
#include "reference/tracing.h"
#include "reference/undefined.h"

namespace tgauge {
namespace {

/// The reproducer for a built-in target or a divergence, which both need Tensorgauge itself.
std::string replay_script(const TargetSetup& setup) {
  return fmt::format(
      "#!/bin/sh\nprogram={}\nexec \"${{TGAUGE:-$program}}\" check \"$(dirname \"$0\")/case.json\" "
      "{}\n",
      shell_word(setup.program), setup_flags(setup));
}

ElementValue value_at(const Expectation& expected, const Tensor& answer, int64_t position) {
  ElementValue value{.position = position,
                     .actual = answer.text(position),
                     .exact = expected.exact_text(position),
                     .permitted = expected.permitted_text(position)};
  if (!is_float(answer.dtype())) {
    value.least = integer_text(expected.ints[position].lo);
    value.most = integer_text(expected.ints[position].hi);
  } else if (const auto& finite = expected.floats[position].finite; !finite.empty()) {
    value.least = float_text(answer.dtype(), finite.lo);
    value.most = float_text(answer.dtype(), finite.hi);
  }
  return value;
}

ElementMap map_of(const Expectation& expected, const Tensor& answer) {
  const auto runs_of = [&](int64_t length) { return (expected.size() + length - 1) / length; };
  ElementMap map{answer.shape(), std::max<int64_t>(runs_of(ElementMap::kMostMarks), 1)};
  map.marks.assign(runs_of(map.elements_per_mark), ElementMap::kRight);
  for (int64_t i = 0; i < expected.size(); ++i) {
    char& mark = map.marks[i / map.elements_per_mark];
    if (!expected.permits(answer, i)) {
      mark = ElementMap::kWrong;
      if (map.values.size() < ElementMap::kMostValues)
        map.values.push_back(value_at(expected, answer, i));
    } else if (mark == ElementMap::kRight && !expected.is_decided(i)) {
      mark = ElementMap::kUndecided;
    }
  }
  return map;
}

}  // namespace

std::optional<ElementMap> map_elements(const Finding& finding, Compiler& compiler) {
  const Case& reduced = finding.reduced;
  if (!finding.outcome.wrong) return std::nullopt;
  const RunResult result = compiler.run_in_turn(reduced, {*reduced.contract}).result;
  const auto* answer = std::get_if<Answer>(&result);
  if (answer == nullptr || wrong_types(reduced.graph, *answer)) return std::nullopt;
  const size_t output = finding.outcome.wrong->output;
  ElementMap map =
      map_of(useful_expectations(reduced.graph, *reduced.contract)[output], (*answer)[output]);
  return map.values.empty() ? std::nullopt : std::optional(std::move(map));
}

std::vector<Tensor> legal_answer(const Graph& graph, const Contract& contract) {
  std::vector<Tensor> answer;
  try {
    if (!is_costly(graph)) {
      for (const Expectation& values : expectations_for(graph, contract))
        answer.push_back(values.rounded());
      return answer;
    }
  } catch (const Undefined&) {
    answer.clear();  // In a deep graph, the enclosures may just have grown too wide.
  }
  const std::vector<Tensor> values = values_node_by_node(graph, contract);
  for (const ValueId id : graph.outputs()) answer.push_back(values[index_of(id)]);
  return answer;
}

Case with_earlier_answers(Case test_case, const Contract& contract) {
  for (size_t run = 0; test_case.is_traced && run < test_case.earlier_runs.size(); ++run)
    test_case.earlier_runs[run].recorded =
        legal_answer(traced_up_to(test_case, run).graph, contract);
  return test_case;
}

Files reproducers_for(const Finding& finding, const Compiler& compiler) {
  Files files;
  if (finding.outcome.verdict != Verdict::Divergent)
    files = compiler.reproducer(finding.reduced, finding.outcome);
  if (files.empty()) files["repro.sh"] = replay_script(finding.setup);
  return files;
}

FindingFiles gather_evidence(const Finding& finding, const Compiler& compiler,
                             const ReportWriter& report) {
  FindingFiles evidence{reproducers_for(finding, compiler)};
  if (report) evidence.texts.emplace("report.md", report(finding, evidence.texts));
  const Case& reduced = finding.reduced;
  if (reduced.torch == nullptr && has_onnx_form(reduced.graph))
    evidence.answer = legal_answer(reduced.graph, *reduced.contract);
  return evidence;
}

void write_finding_folder(const fs::path& home, const Finding& finding, const Case& original,
                          const FindingFiles& evidence) {
  Output output;
  if (evidence.answer)
    add_test_folder(output, with_earlier_answers(finding.reduced, *finding.reduced.contract),
                    *evidence.answer, home / "onnx");
  add_finding(output, home, finding, original, evidence.texts);
  output.commit();
}

}  // namespace tgauge
