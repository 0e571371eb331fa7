#include <algorithm>
#include <cmath>

#include "ir/onnx/model_text.h"
#include "ir/routine/walk.h"
#include "reduce/search.h"

namespace tgauge::reduction {
namespace {

/// The values of a larger tensor are left until it has shrunk.
constexpr int64_t kMostElementsWeighed = 1 << 18;

/// 0, then 1, then whole numbers by size, then everything else.
double awkwardness(double value) {
  if (!std::isfinite(value)) return 100;
  if (value != std::floor(value) || std::abs(value) > 0x1p64) return 80;
  return value == 0 ? 0 : 1 + std::ilogb(value) + (value < 0 ? 0.5 : 0);
}

double awkwardness(const Attr& attr) {
  const auto* ints = std::get_if<Ints>(&attr);
  double sum = 1;
  for (const int64_t entry : ints != nullptr ? *ints : Ints())
    sum += std::log2(1 + std::abs(static_cast<double>(entry)));
  return sum;
}

double awkwardness(const OpDef& op) {
  if (op.id == Op::Neg) return 0;
  if (op.id == Op::Reshape) return 1;
  if (is_among(op.id, {Op::Add, Op::ReduceSum, Op::MaxPool})) return 2;
  return op.primitive ? 3 : 4;
}

/// Of a loop program.
struct Weight {
  double parts = 0;
  double elements = 0;
  double numbers = 0;
};

void add_weight(const routine::Routine& program, Weight& weight) {
  for_each_stmt(program.body, [&](const routine::Stmt& stmt) {
    const auto* loop = stmt.as<routine::Loop>();
    const auto* assign = stmt.as<routine::Assign>();
    weight.parts += assign != nullptr && assign->adds ? 2 : 1;
    if (loop != nullptr) weight.parts += (loop->step != 1 ? 3 : 2) + (loop->limit ? 1 : 0);
    if (const auto* local = stmt.as<routine::Declare>())
      weight.elements += static_cast<double>(program.tensors[local->tensor].type.size());
  });
  for_each_expr(program.body, [&](const routine::Expr& part) {
    const bool is_number = part.form == routine::ExprForm::Number;
    weight.parts += is_number ? 1 : 2;
    if (!is_number) return;
    const double value = value_of(part).real(0);
    weight.numbers += is_float(part.dtype) ? awkwardness(value) : std::abs(value);
  });
}

double awkwardness(DType dtype) {
  if (dtype == DType::F32) return 0;
  return dtype == DType::I32 ? 1 : 2;
}

}  // namespace

Complexity complexity_of(const Case& test_case) {
  const Graph& graph = test_case.graph;
  double ops = 0;
  double links = 0;
  double attrs = 0;
  double attr_values = 0;
  double leaves_first = 0;
  Weight programs;
  for (const Node& node : graph.nodes()) {
    for (const Body& body : node.op.bodies()) add_weight(*body.program, programs);
    ops += awkwardness(node.op.def());
    links += static_cast<double>(node.operands.size() + node.results.size());
    for (const auto& [name, value] : node.op.attrs()) {
      attrs += name == "auto_pad" || name == "scales" ? 1.5 : 1;
      attr_values += awkwardness(value);
    }
    const Role first = graph.value(node.operands.front()).role;
    leaves_first += (first != Role::Result ? 1 : 0) + (first == Role::Constant ? 1 : 0);
  }
  double elements = 0;
  double ranks = 0;
  double dtypes = 0;
  double values = 0;
  for (const Value& value : graph.values()) {
    elements += static_cast<double>(value.type.size());
    ranks += static_cast<double>(value.type.rank());
    dtypes += awkwardness(value.type.dtype);
    if (!value.data || value.data->size() > kMostElementsWeighed) continue;
    for (int64_t i = 0; i < value.data->size(); ++i) values += awkwardness(value.data->real(i));
  }
  if (test_case.is_traced) {
    const ModelSize model = size_of_model(*test_case.onnx_source);
    elements = values = 0;
    for (const Run& run : test_case.runs_so_far()) {
      for (const Tensor& input : run.inputs) {
        elements += static_cast<double>(input.size());
        for (int64_t i = 0; i < std::min(input.size(), kMostElementsWeighed); ++i)
          values += awkwardness(input.real(i));
      }
    }
    return {1,
            static_cast<double>(test_case.earlier_runs.size()),
            static_cast<double>(model.nodes),
            static_cast<double>(graph.outputs().size()),
            static_cast<double>(model.operands),
            static_cast<double>(model.open_dims),
            elements,
            values};
  }
  return {0,
          static_cast<double>(graph.nodes().size()),
          static_cast<double>(graph.outputs().size()),
          static_cast<double>(test_case.schedule.passes.size() + test_case.schedule.steps.size()),
          ops + programs.parts,
          links,
          static_cast<double>(graph.constants().size()),
          attrs,
          elements + programs.elements,
          ranks,
          attr_values + programs.numbers,
          dtypes,
          leaves_first,
          values,
          static_cast<double>(test_case.schedule.opt_level.value_or(0))};
}

}  // namespace tgauge::reduction
