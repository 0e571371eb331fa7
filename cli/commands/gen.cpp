#include <nlohmann/json.hpp>

#include "cli/commands/commands.h"
#include "cli/destinations.h"
#include "fuzz/campaign_case.h"
#include "fuzz/choice_file.h"
#include "fuzz/generator/generator.h"
#include "fuzz/generator/steps.h"
#include "fuzz/torch_cases.h"
#include "ir/base/limits.h"
#include "ir/json/case_json.h"
#include "ir/json/profile_json.h"
#include "ir/onnx/model_text.h"
#include "reports/json_lines.h"

namespace tgauge::cli {
namespace {

constexpr std::string_view kIndexMark = "{}";

/// Any bytes are choices, so only decoding tells those that were recorded from a user's.
Output output_for_choices(const fs::path& path) {
  Output output;
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored) || fs::file_size(path) > limits::kJsonBytes)
    return output;
  const std::string bytes = read_file(path, limits::kJsonBytes);
  if (guided::are_recorded(ChoiceBytes(bytes.begin(), bytes.end()))) output.permit(path);
  return output;
}

struct Gen {
  std::optional<uint64_t> seed;
  std::optional<uint64_t> index;
  std::optional<uint64_t> count;
  std::string output;
  PolicyFlags generator;
  ContractFlag contract;
  bool steps = false;
  bool gpu_steps = false;
  bool is_dynamic = false;
  bool is_torch = false;
  bool json = false;
  /// Is started for the first PyTorch program.
  mutable std::shared_ptr<Compiler> torch;

  void define(Parser& parser) {
    parser.add({"--seed", "N", "The same seed gives the same case", true}, seed);
    parser.add({"--index", "N", "Which case of that seed's campaign (default: 0)"}, index);
    parser.add({"--count", "N", "Write N cases from that one on; {} in -o stands for the index"},
               count, 1);
    parser.add({"-o,--output", "OUT.json",
                "Where to write the case, or as OUT.choices its bytes for libFuzzer (default: "
                "standard output)"},
               output);
    parser.add_switch("--steps", "Add the schedule steps that a campaign on cpu would", steps);
    parser.add_switch("--gpu-steps", "Add those that one on cuda would", gpu_steps);
    parser.add_switch("--dynamic",
                      "Make it a model with symbolic dims or control flow, where that is legal",
                      is_dynamic);
    parser.add_switch("--torch", "Write the PyTorch program that a campaign on inductor would",
                      is_torch);
    generator.define(parser);
    contract.define(parser, "portable");
    define_json(parser, json);
  }

  Processor processor() const { return gpu_steps ? Processor::Gpu : Processor::Cpu; }

  Case make_program(Policy policy, uint64_t number) const {
    require(
        suits_torch_programs(policy) && !steps && !gpu_steps && !is_dynamic && !writes_choices(),
        "of the flags that shape a case, --torch takes only --nodes, --mode and --contract");
    if (torch == nullptr) torch = start_torch_reader();
    policy.contract = contract.given().value_or(torch->capabilities().default_contract);
    Case program = generate_programs(*torch->torch(), policy, seed.value_or(0), {&number, 1})
                       .front()
                       .test_case;
    program.contract = contract.given();
    return program;
  }

  Case make_case(uint64_t number) const {
    Policy policy = generator.policy();
    const std::optional<Contract> given = contract.given();
    if (given) policy.contract = *given;
    if (is_torch) return make_program(policy, number);
    policy.fused_ops = policy.narrow_dtypes = is_dynamic;
    if (is_dynamic) policy.model_features = models::all_features();
    policy.model_chance = 1;
    Case test_case = generate(policy, seed.value_or(0), number).test_case;
    test_case.contract = policy.contract;
    if (const auto runs = dynamic_variant(test_case, policy); !runs.empty())
      test_case = runs.back().test_case;
    test_case.contract = given;
    if (steps || gpu_steps) propose_steps(test_case, policy, processor());
    return test_case;
  }

  /// Gives the case that the choices stand for.
  Case write_choices(uint64_t number, const std::string& path) const {
    const Policy policy = generator.policy();
    require(!policy.nodes && !policy.mode && !policy.loops && !policy.gradients && !is_dynamic &&
                profile_json(policy.profile) == profile_json({}),
            "choices can't hold --nodes, --mode, --loops, --grad, --dynamic or limits; drop those, "
            "or write a .json file");
    const guided::Setting setting =
        guided::setting_for(processor(), contract.given().value_or(policy.contract));
    const ChoiceBytes bytes =
        guided::choices_of(setting, seed.value_or(0), number, steps || gpu_steps);
    Output file = output_for_choices(path);
    file.write(path, FileKind::Choices, std::string(bytes.begin(), bytes.end()));
    file.commit();
    return guided::case_from(bytes).test_case;
  }

  bool writes_choices() const { return output.ends_with(guided::kChoiceFileExtension); }

  std::string path_of(uint64_t number) const {
    std::string path = output;
    if (const size_t place = path.rfind(kIndexMark); count && place != std::string::npos)
      path.replace(place, kIndexMark.size(), std::to_string(number));
    return path;
  }

  void check_place(uint64_t number) const {
    const std::string path = path_of(number);
    if (!writes_choices()) return check_case_destination({}, path);
    at_place("-o", [&] { output_for_choices(path).check(path, FileKind::Choices); });
  }

  void write(uint64_t number) const {
    const std::string path = path_of(number);
    const Case test_case = writes_choices() ? write_choices(number, path) : make_case(number);
    if (!writes_choices()) write_case_file(test_case, path);
    const int64_t nodes = is_torch ? node_count(test_case) : std::ssize(test_case.graph.nodes());
    print(json ? report_line("gen", {{"case", path},
                                     {"seed", seed.value_or(0)},
                                     {"index", number},
                                     {"nodes", nodes}})
               : fmt::format("wrote {} to {}\n", counted(nodes, "node"), printable(path)));
  }

  Exit run() const {
    require(!json || !output.empty(), "--json reports on a file; add -o OUT.json");
    require(!steps || !gpu_steps, "--steps and --gpu-steps don't go together; drop one");
    require(
        !is_dynamic ||
            !(steps || gpu_steps || generator.policy().loops || generator.policy().gradients),
        "--dynamic makes an ONNX model, which has no steps, loop programs or gradients; drop one");
    require(!count || output.find(kIndexMark) != std::string::npos,
            "--count needs a place for each case's index; write it like -o 'cases/{}.json'",
            kIndexMark);
    if (output.empty()) {
      print(case_text(make_case(index.value_or(0))));
    } else {
      for (uint64_t done = 0; done < count.value_or(1); ++done)
        check_place(index.value_or(0) + done);
      for (uint64_t done = 0; done < count.value_or(1); ++done) write(index.value_or(0) + done);
    }
    return Exit::Clean;
  }
};

}  // namespace

void add_gen(Parser& parser) {
  add_command<Gen>(parser, "gen", "Write one generated case",
                   "tgauge gen --seed 1 --nodes 5 --dtypes f32 -o case.json");
}

}  // namespace tgauge::cli
