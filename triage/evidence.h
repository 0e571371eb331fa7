#pragma once

#include <functional>

#include "corpus/finding.h"
#include "targets/compiler.h"

/// What a compiler's maintainer needs beside the case: a reproducer, a report and an ONNX test.
namespace tgauge {

/// Returns a finding as Markdown.
using ReportWriter = std::function<std::string(const Finding&, const Files& reproducers)>;

/// Returns outputs that the contract permits.
std::vector<Tensor> legal_answer(const Graph& graph, const Contract& contract);
/// The case with such an answer recorded for each earlier run.
Case with_earlier_answers(Case test_case, const Contract& contract);

/// Returns the compiler's own reproducer, or else a script that runs Tensorgauge.
Files reproducers_for(const Finding& finding, const Compiler& compiler);

/// Runs a finding's case once more, to see which of its elements are wrong.
std::optional<ElementMap> map_elements(const Finding& finding, Compiler& compiler);

/// The parts of a finding's folder that take the compiler or the reference to make.
struct FindingFiles {
  /// The reproducer and the report, by file name.
  Files texts;
  /// The right outputs for the ONNX test. Absent if the case has no ONNX form.
  std::optional<std::vector<Tensor>> answer;
};

/// Makes no report if `report` is empty. The result doesn't depend on the finding's id or count.
FindingFiles gather_evidence(const Finding& finding, const Compiler& compiler,
                             const ReportWriter& report);

/// Makes `home` a finding's folder. It runs neither the compiler nor the reference.
void write_finding_folder(const fs::path& home, const Finding& finding, const Case& original,
                          const FindingFiles& evidence);

}  // namespace tgauge
