#include <algorithm>
#include <nlohmann/json.hpp>

#include "check/comparison.h"
#include "cli/commands/commands.h"
#include "cli/destinations.h"
#include "ir/output/test_folders.h"
#include "reduce/anonymise/anonymise.h"
#include "reports/json_lines.h"
#include "targets/builtin/queries.h"
#include "targets/mlir/target.h"
#include "targets/run_error.h"
#include "targets/torch/programs.h"
#include "triage/evidence.h"
#include "triage/proof.h"
#include "triage/replay.h"

namespace tgauge::cli {
namespace {

struct Format {
  std::string_view name;
  FileKind kind;
};

constexpr auto kFormats = std::to_array<Format>({{"json", FileKind::Case},
                                                 {"onnx", FileKind::Model},
                                                 {"torch", FileKind::Python},
                                                 {"mlir", FileKind::Mlir},
                                                 {"llvm", FileKind::Llvm},
                                                 {"ptx", FileKind::Ptx}});

/// ONNX Runtime takes over once the target fails, since that may be the very failure to share.
Observer with_stand_in(Observer target) {
  return [target = std::move(target)](const std::string& model,
                                      const std::vector<NamedTensor>& inputs, int outputs) mutable {
    try {
      if (target) return target(model, inputs, outputs);
    } catch (const RunError&) {
      target = nullptr;
    }
    return observe_on_onnxruntime(model, inputs, outputs);
  };
}

Json kept_json(const std::vector<Kept>& kept) {
  Json list = Json::array();
  for (const auto& [name, old_name, rule, what] : kept)
    list.push_back({{"name", name}, {"was", old_name}, {"rule", rule}, {"what", what}});
  return list;
}

std::string kept_text(const std::vector<Kept>& kept) {
  std::string text = fmt::format(
      "kept the dtypes, the shapes, and the ops with their modes and integer settings (such as "
      "axes, bounds and pads){}\n",
      kept.empty() ? ", and nothing else" : ", and:");
  for (const auto& [name, old_name, rule, what] : kept) {
    const std::string place =
        name.empty() ? "" : fmt::format("{} (was {}): ", name, in_quotes(old_name));
    text += fmt::format("  {:<16}{}{}\n", rule, place, printable(what));
  }
  return text;
}

struct Export {
  std::string path;
  std::string format;
  std::string output;
  std::string architecture;
  CaseFlags reading;
  TargetFlags target;
  bool anonymize = false;
  bool json = false;

  void define(Parser& parser) {
    parser.add({"CASE", "", kCaseHelp, true}, path);
    parser.add({"--format", "F",
                "json, onnx (a test folder with the reference's outputs), torch, mlir, llvm or ptx "
                "(with its launch plan in PATH.json)",
                true},
               format);
    parser.add({"--arch", "NAME", "For ptx and llvm: sm_80 or sm_90"}, architecture);
    parser.add({"-o,--output", "PATH", "Where to write it", true}, output);
    parser.add_switch("--anonymize", "Replace names and weights; --target confirms the failure",
                      anonymize);
    target.define(parser, false);
    reading.define(parser);
    define_json(parser, json);
  }

  Anonymous anonymous_and_failing() const {
    Checker checker(target.options());
    const Observer observe = observer_on(checker.compiler());
    Case test_case = reading.load(path, observe);
    refuse_torch(path, test_case, "--anonymize");
    test_case.contract = checker.contract_for(test_case);
    const Outcome outcome = check_and_prove(checker, test_case);
    require(is_finding(outcome.verdict), "{} doesn't fail on {}; its verdict is {}",
            printable(path), printable(target.target), to_string(outcome.verdict));
    const auto still_fails = [&](const Case& candidate) {
      const auto is_the_failure = [&](const Outcome& other) {
        return other.symptom() == outcome.symptom();
      };
      return replay(checker, candidate,
                    {.effort = Effort::WholeModel, .is_the_failure = is_the_failure})
          .still_fails;
    };
    require(!test_case.is_traced || still_fails(test_case.with_graph(test_case.graph)),
            "the failure needs the model's symbolic dims, control flow or earlier runs, and only "
            "its trace can be anonymised; reduce it, and read what is left with `tgauge show`");
    const std::optional<Anonymous> anonymous =
        anonymised(test_case, {*test_case.contract, with_stand_in(observe), still_fails});
    require(anonymous.has_value(),
            "the failure doesn't survive other names and weights, so nothing was written; "
            "`tgauge reduce` may leave little enough to share");
    return *anonymous;
  }

  Anonymous to_export() const {
    if (!target.target.empty()) return anonymous_and_failing();
    LoadedRun run = reading.load_run(path);
    require_telling_inputs(path, run);
    Case& test_case = run.test_case;
    if (anonymize) refuse_torch(path, test_case, "--anonymize");
    if (format != "json" && format != "torch") refuse_torch(path, test_case, "--format " + format);
    test_case = with_graph_read(path, std::move(test_case));
    if (std::optional<Contract> given = target.contract.given())
      test_case.contract = std::move(given);
    if (!anonymize) return {test_case};
    const std::optional<Anonymous> anonymous =
        anonymised(test_case, {target.contract.for_case(test_case), observe_on_onnxruntime,
                               [](const Case&) { return true; }});
    require(anonymous.has_value(), "no other values keep the case defined; reduce it first");
    fmt::print(stderr, "tgauge: without --target, nothing confirms that the failure survives\n");
    return *anonymous;
  }

  FileKind kind() const {
    Names names;
    for (const Format& known : kFormats) {
      if (known.name == format) return known.kind;
      names.push_back(known.name);
    }
    reject("--format: {} is unknown; choose from {}", in_quotes(format), join(names));
  }

  Output destination() const {
    // Rewriting a case file in the standard form loses nothing.
    const bool may_rewrite = format == "json" && !anonymize;
    Output files = may_rewrite ? output_rewriting(path, output) : output_sparing(path);
    if (format == "json") check_case_destination(files, output);
    at_place("-o", [&] {
      format == "onnx" ? check_test_folder(files, output) : files.check(output, kind());
      if (format == "ptx") files.check(output + ".json", FileKind::LaunchPlan);
    });
    return files;
  }

  void add_program(Output& files, const Case& test_case) const {
    const auto program = test_case.torch != nullptr
                             ? test_case.torch
                             : start_torch_reader()->torch()->translate(test_case).torch;
    const fs::path values = fs::path(output).replace_extension(".pt");
    if (is_own(output, kind())) files.permit(values);
    files.write(output, kind(), program->source);
    if (!program->values.empty()) files.write(values, FileKind::Unmarked, program->values);
  }

  void add_files(Output& files, const Case& test_case) const {
    const ContractFlag& contract = target.contract;
    if (format == "json") return add_case_file(files, test_case, output);
    if (format == "torch") return add_program(files, test_case);
    if (format == "mlir") return files.write(output, kind(), mlir_reproducer(test_case));
    if (format == "onnx") {
      const Contract terms = contract.for_case(test_case);
      return add_test_folder(files, with_earlier_answers(test_case, terms),
                             legal_answer(test_case.graph, terms), output);
    }
    const builtin::StageChoice choice{format, "", architecture};
    const Contract terms = contract.for_case(test_case, choice.default_contract());
    files.write(output, kind(), builtin::show_stage(test_case, terms, choice));
    if (format == "ptx")
      files.write(output + ".json", FileKind::LaunchPlan,
                  builtin::launch_plan(test_case, terms, choice));
  }

  Exit run() const {
    require(kind() == FileKind::Llvm || kind() == FileKind::Ptx || architecture.empty(),
            "--arch is only for ptx and llvm; drop it");
    require(anonymize || target.target.empty(),
            "--target is only for confirming --anonymize; drop it");
    require(!target.target.empty() ||
                (target.baseline + target.fault + target.timeout + target.memory).empty(),
            "without a --target nothing is run; drop --baseline, --fault, --timeout and --memory");
    if (format != "json" || anonymize) reading.refuse_outputs("this export");
    Output files = destination();
    const auto [test_case, kept] = to_export();
    add_files(files, test_case);
    files.commit();

    Json line = {{"case", path}, {"format", format}, {"path", output}};
    if (anonymize) line["kept"] = kept_json(kept);
    print(json ? report_line("export", line)
               : "wrote " + printable(output) + "\n" + (anonymize ? kept_text(kept) : ""));
    return Exit::Clean;
  }
};

}  // namespace

void add_export(Parser& parser) {
  add_command<Export>(parser, "export", "Write a case in another format",
                      "tgauge export case.json --format onnx -o test_folder");
}

}  // namespace tgauge::cli
