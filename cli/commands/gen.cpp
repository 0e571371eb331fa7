#include <nlohmann/json.hpp>

#include "cli/commands/commands.h"
#include "fuzz/generator/generator.h"
#include "fuzz/generator/steps.h"
#include "ir/json/case_json.h"
#include "reports/json_lines.h"

namespace tgauge::cli {
namespace {

struct Gen {
  std::optional<uint64_t> seed;
  std::optional<uint64_t> index;
  std::string output;
  PolicyFlags generator;
  ContractFlag contract;
  bool steps = false;
  bool gpu_steps = false;
  bool json = false;

  void define(Parser& parser) {
    parser.add({"--seed", "N", "The same seed gives the same case", true}, seed);
    parser.add({"--index", "N", "Which case of that seed's campaign (default: 0)"}, index);
    parser.add({"-o,--output", "OUT.json", "Where to write the case (default: standard output)"},
               output);
    parser.add_switch("--steps", "Add the schedule steps that a campaign on cpu would", steps);
    parser.add_switch("--gpu-steps", "Add those that one on cuda would", gpu_steps);
    generator.define(parser);
    contract.define(parser, "portable");
    define_json(parser, json);
  }

  Exit run() const {
    require(!json || !output.empty(), "--json reports on a file; add -o OUT.json");
    Policy policy = generator.policy();
    const std::optional<Contract> given = contract.given();
    if (given) policy.contract = *given;
    Case subject = generate(policy, seed.value_or(0), index.value_or(0)).subject;
    subject.contract = given;
    require(!steps || !gpu_steps, "--steps and --gpu-steps don't go together; drop one");
    if (steps || gpu_steps) propose_steps(subject, policy, steps ? Processor::Cpu : Processor::Gpu);
    if (output.empty()) {
      print(case_text(subject));
      return Exit::Clean;
    }
    write_case_file(subject, output);
    const int64_t nodes = std::ssize(subject.graph.nodes());
    print(json ? report_line("gen", {{"case", output},
                                     {"seed", seed.value_or(0)},
                                     {"index", index.value_or(0)},
                                     {"nodes", nodes}})
               : fmt::format("wrote {} to {}\n", counted(nodes, "node"), printable(output)));
    return Exit::Clean;
  }
};

}  // namespace

void add_gen(Parser& parser) {
  add_command<Gen>(parser, "gen", "Write one generated case",
                   "tgauge gen --seed 1 --nodes 5 --dtypes f32 -o case.json");
}

}  // namespace tgauge::cli
