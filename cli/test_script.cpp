#include "cli/test_script.h"

#include "ir/base/error.h"
#include "ir/json/case_json.h"
#include "ir/onnx/export.h"
#include "targets/worker/one_shot.h"
#include "triage/evidence.h"

namespace tgauge::cli {

TestScript::TestScript(const std::string& name, TargetOptions options, Contract contract)
    : program_(users_program(name, "give --test the path of a script")),
      options_(std::move(options)),
      contract_(std::move(contract)) {}

std::optional<std::string> TestScript::objection_to(const Case& candidate,
                                                    const Expectations* expected) const {
  const ScratchFolder folder;
  const bool as_onnx = has_onnx_form(candidate.graph);
  if (as_onnx && expected == nullptr) {
    write_test_folder(candidate, legal_answer(candidate.graph, contract_), folder.path());
  } else if (as_onnx) {
    std::vector<Tensor> answer;
    for (const Expectation& output : *expected) answer.push_back(output.rounded());
    write_test_folder(candidate, answer, folder.path());
  }
  write_case_file(candidate, folder.path() / "case.json");
  try {
    const Ending ending =
        run_to_end({{program_, folder.path()}, options_.memory_bytes}, {options_.timeout});
    if (ending.status == 0) return std::nullopt;
    return ending.description + (ending.printed.empty() ? "" : ", after:\n" + ending.printed);
  } catch (const std::system_error& error) {
    reject("can't start {}; check its #! line: {}", in_quotes(program_), error.what());
  }
}

}  // namespace tgauge::cli
