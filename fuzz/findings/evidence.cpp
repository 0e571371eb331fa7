#include "fuzz/findings/evidence.h"

#include "check/comparison.h"
#include "ir/onnx/export.h"
#include "reference/undefined.h"

namespace tgauge {
namespace {

std::vector<Tensor> legal_answer(const Graph& graph, const Contract& contract) {
  std::vector<Tensor> answer;
  try {
    for (const Expectation& values : expectations_for(graph, contract))
      answer.push_back(values.rounded());
  } catch (const Undefined&) {
    // In a deep graph, the enclosures may just have grown too wide.
    const std::vector<Tensor> values = values_node_by_node(graph, contract);
    for (const ValueId id : graph.outputs()) answer.push_back(values[index_of(id)]);
  }
  return answer;
}

/// Where Tensorgauge is the compiler, or the failure is one against another target.
std::string replay_script(const Subject& subject) {
  return "#!/bin/sh\nexec \"${TGAUGE:-tgauge}\" check \"$(dirname \"$0\")/case.json\" " +
         subject_flags(subject) + "\n";
}

}  // namespace

void write_onnx_test(const Case& subject, const Contract& contract, const fs::path& folder) {
  write_test_folder(subject, legal_answer(subject.graph, contract), folder);
}

void write_evidence(const Finding& finding, const Target& target, const ReportWriter& report) {
  const fs::path home = finding.path.parent_path();
  const Case& reduced = finding.reduced;
  write_onnx_test(reduced, *reduced.contract, home / "onnx");

  Files files;
  if (finding.outcome.verdict != Verdict::Divergent)
    files = target.reproducer(reduced, finding.outcome);
  if (files.empty()) files["repro.sh"] = replay_script(finding.subject);
  for (const auto& [name, text] : files) write_file(home / name, text);
  const std::string runnable = files.contains("repro.py") ? "repro.py" : "repro.sh";
  fs::permissions(home / runnable, fs::perms::owner_exec, fs::perm_options::add);

  if (report) write_file(home / "report.md", report(finding, runnable));
}

}  // namespace tgauge
