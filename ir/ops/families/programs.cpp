#include "ir/base/error.h"
#include "ir/graph/gradient.h"
#include "ir/ops/families/rows.h"
#include "ir/routine/verifier.h"

namespace tgauge::ops {
namespace {

Types loops_types(const Call& call) {
  const routine::Routine& program = call.op.program();
  const std::vector<size_t> operands = program.tensors_of(routine::Kind::In);
  require(std::ssize(operands) == call.count(), "it has {}, but its program has {}",
          counted(call.count(), "operand"), counted(std::ssize(operands), "`in` line"));
  for (int64_t i = 0; i < call.count(); ++i) {
    const routine::Variable& declared = program.tensors[operands[i]];
    if (call.type(i) == declared.type) continue;
    reject("operand {} is {}, but the program declares {} as {}; change one of them", i,
           to_string(call.type(i)), declared.name, to_string(declared.type));
  }
  Types results;
  for (const size_t id : program.tensors_of(routine::Kind::Out))
    results.push_back(program.tensors[id].type);
  return results;
}

Types gradient_types(const Call& call) {
  const int64_t values = call.op.integer("of");
  require(values >= 1 && values < (call.count() + 1) / 2,
          "it takes \"of\" values, a seed for each, and then at least one input");
  Types results;
  for (int64_t i = 0; i < call.count(); ++i) {
    require_dtype(call, i, kFloats);
    if (i >= 2 * values) results.push_back(call.type(i));
    if (i >= values || call.type(i) == call.type(values + i)) continue;
    reject("operand {} is {}, but its seed is {}; give both one type", i, to_string(call.type(i)),
           to_string(call.type(values + i)));
  }
  return results;
}

}  // namespace

// The nodes that ONNX lacks, and that cases may have.
Rows programs() {
  return {{.id = Op::Loops,
           .operands = {1, Arity::kAny},
           .dtypes = anything(),
           .attrs = {AttrSpec{"program", AttrKind::Program}.needed()},
           .infer = loops_types,
           .work = [](const Call& call, const Types&) { return most_work(call.op.program()); },
           .origin = OpOrigin::Own},
          {.id = Op::Gradient,
           .operands = {3, Arity::kAny},
           .dtypes = since(1, kFloats, 1),
           .attrs = {int_attr("of", 1), choice_attr("store", {"selective", "all", "none"})},
           .infer = gradient_types,
           .origin = OpOrigin::Own,
           .reads_whole_graph = true,
           .check_place = check_gradient},
          // A value whose own formula isn't differentiated. With two more operands of its type, the
          // gradient goes to the first of those, times the second.
          {.id = Op::Detach,
           .operands = {1, 3},
           .dtypes = anything(),
           .infer = same_type,
           .expand = [](const Expansion& in) -> Wires { return {in[0]}; },
           .origin = OpOrigin::Internal,
           .stops_gradient = true}};
}

}  // namespace tgauge::ops
