#include "lowering/kernels/to_loops.h"

#include "ir/base/error.h"
#include "lowering/kernels/kernels.h"

namespace tgauge {
namespace {

using namespace loops;

void write_kernel(KernelBuilder& kernel) {
  using enum Primitive;
  switch (kernel.primitive()) {
    case Transpose: return lower_transpose(kernel);
    case Slice: return lower_slice(kernel);
    case Concat: return lower_concat(kernel);
    case Pad: return lower_pad(kernel);
    case GatherElements: return lower_gather(kernel);
    case ScatterElements: return lower_scatter(kernel);
    case ReduceSum: return lower_reduction(kernel, Opcode::Add);
    case ReduceProd: return lower_reduction(kernel, Opcode::Mul);
    case ReduceMax: return lower_reduction(kernel, Opcode::Max);
    case ReduceMin: return lower_reduction(kernel, Opcode::Min);
    case ArgMax: return lower_arg_extreme(kernel, Opcode::Max);
    case ArgMin: return lower_arg_extreme(kernel, Opcode::Min);
    case CumSum: return lower_cumsum(kernel);
    case MatMul: return lower_matmul(kernel);
    case Conv: return lower_conv(kernel);
    case ConvTranspose: return lower_conv_transpose(kernel);
    case MaxPool: return lower_max_pool(kernel);
    default: return lower_elementwise(kernel);
  }
}

/// Every buffer is in row-major order, so a Reshape is only another view of its operand's storage.
void add_buffers(const Graph& graph, Program& program) {
  const std::vector<std::string> names = value_names(graph);
  for (size_t position = 0; position < names.size(); ++position) {
    const auto id = static_cast<ValueId>(position);
    const Value& value = graph.value(id);
    const std::string name = printable(names[position]);
    auto storage = static_cast<StorageId>(program.storages.size());
    if (const Node* reshape = graph.producer(id, "Reshape")) {
      storage = program.buffer(buffer_of(reshape->operands.front())).storage;
    } else {
      program.storages.push_back({name, value.type.dtype, value.type.size(), value.role,
                                  value.role == Role::Constant ? value.data : std::nullopt});
    }
    program.buffers.push_back({name, value.type, storage, row_major_strides(value.type.shape)});
  }
}

}  // namespace

Program to_loops(const Graph& graph, const LoweringOptions& options) {
  Program program{.may_fuse_multiply_add = options.contract.allows(Term::ExcessPrecision)};
  add_buffers(graph, program);
  for (const ValueId id : graph.inputs()) program.inputs.push_back(buffer_of(id));
  for (const ValueId id : graph.outputs()) program.outputs.push_back(buffer_of(id));

  for (size_t position = 0; position < graph.nodes().size(); ++position) {
    const Node& node = graph.nodes()[position];
    invariant(node.op.def().primitive.has_value(), "a composite reached the loops");
    if (node.op.is(Primitive::Reshape) || graph.type(node.results.front()).size() == 0) continue;
    KernelBuilder kernel(graph, static_cast<NodeId>(position), options);
    write_kernel(kernel);
    program.kernels.push_back(std::move(kernel).finish());
  }
  return program;
}

}  // namespace tgauge
