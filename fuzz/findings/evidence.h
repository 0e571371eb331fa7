#pragma once

#include <functional>

#include "corpus/finding.h"
#include "targets/compiler.h"

namespace tgauge {

/// Writes a finding as Markdown. It is told the reproducer's file, which is empty if there is none.
using ReportWriter = std::function<std::string(const Finding&, std::string_view reproducer)>;

/// Outputs that the contract permits.
std::vector<Tensor> legal_answer(const Graph& graph, const Contract& contract);

/// The target's own, or else a script that runs Tensorgauge.
Files reproducers_for(const Finding& finding, const Compiler& compiler);

/// Runs a finding's case once more, to see which of its elements are wrong.
std::optional<ElementMap> map_elements(const Finding& finding, Compiler& compiler);

/// Makes `home` a finding's folder, with what a maintainer needs: an ONNX test, a reproducer, and
/// the report if there is a writer for it.
void write_evidence(const fs::path& home, const Finding& finding, const Case& original,
                    const Compiler& compiler, const ReportWriter& report);

}  // namespace tgauge
