// `toygauge` is `tgauge` with one more target: toygauge fuzz --target toy:miscompile --runs 200

#include <tensorgauge/tensorgauge.h>

#include <map>
#include <optional>
#include <stdexcept>

#include "toy_compiler.h"

namespace {

using namespace tgauge;

constexpr const char* kSortOperands = "sort-operands";

/// Nothing, if the toy compiler lacks something that the graph needs.
std::optional<toy::Program> translate(const Graph& graph) {
  static const std::map<std::string_view, toy::Opcode> opcodes = {{"Add", toy::Opcode::Add},
                                                                  {"Sub", toy::Opcode::Sub},
                                                                  {"Mul", toy::Opcode::Mul},
                                                                  {"Neg", toy::Opcode::Neg}};
  for (const Value& value : graph.values()) {
    if (value.type.dtype != DType::F32) return std::nullopt;
  }
  toy::Program program;
  for (const Node& node : graph.nodes()) {
    const auto opcode = opcodes.find(node.op.name());
    if (opcode == opcodes.end()) return std::nullopt;
    const ValueId result = node.results.front();
    for (const TensorType& operand : graph.types(node.operands)) {
      if (operand.size() != 1 && operand != graph.type(result)) return std::nullopt;
    }
    program.push_back({opcode->second, index_of(result), index_of(node.operands.front()),
                       index_of(node.operands.back())});
  }
  return program;
}

std::vector<Tensor> outputs_of(const toy::Program& program, const Graph& graph) {
  toy::Registers registers(graph.values().size());
  for (const ValueId leaf : graph.leaves()) {
    const std::vector<double> reals = graph.data(leaf).reals();
    registers[index_of(leaf)].assign(reals.begin(), reals.end());
  }
  toy::execute(program, registers);
  std::vector<Tensor> outputs;
  for (const ValueId output : graph.outputs()) {
    const std::vector<float>& floats = registers[index_of(output)];
    outputs.push_back(
        Tensor::from_reals(graph.type(output), std::vector<double>(floats.begin(), floats.end())));
  }
  return outputs;
}

class ToyTarget final : public Target {
 public:
  explicit ToyTarget(toy::Bug bug) : bug_(bug) {}

  RunResult run(const Case& test_case, const Contract& contract) override {
    return run_only(test_case, contract, optional_parts(test_case));
  }
  const Contract& default_contract() const override { return contract_named("portable"); }

  // The rest is optional. With these two, the generator learns what to stay clear of.
  bool has_gaps() const override { return true; }
  bool supports(const Case& test_case) override { return translate(test_case.graph).has_value(); }

  // With these three, a finding names the pass to blame.
  Parts optional_parts(const Case& /*test_case*/) const override { return {kSortOperands}; }
  RunResult run_only(const Case& test_case, const Contract& /*contract*/,
                     const Parts& kept) override {
    std::optional<toy::Program> program = translate(test_case.graph);
    if (!program) return RunFailure{Verdict::Unsupported, "only plain arithmetic on f32"};
    if (!kept.empty()) program = toy::sort_operands(*program, bug_);
    return outputs_of(*program, test_case.graph);
  }
  std::string culprit(const Parts& needed) const override {
    return needed.empty() ? "execution" : kSortOperands;
  }

 private:
  toy::Bug bug_;
};

std::unique_ptr<Target> make_toy(const std::string& argument) {
  const std::map<std::string, toy::Bug> bugs = {{"", toy::Bug::None},
                                                {"miscompile", toy::Bug::Miscompile},
                                                {"crash", toy::Bug::Crash},
                                                {"hang", toy::Bug::Hang}};
  if (!bugs.contains(argument)) throw std::invalid_argument("add :miscompile, :crash or :hang");
  return std::make_unique<ToyTarget>(bugs.at(argument));
}

}  // namespace

int main(int argc, char** argv) {
  return tgauge::run_command_line(
      argc, argv,
      {{"toy", "the toy compiler; add :miscompile, :crash or :hang for a bug", make_toy}});
}
