#include "lowering/routines/kernel.h"

#include <algorithm>

#include "ir/routine/bounds.h"
#include "lowering/kernels/accumulator.h"
#include "lowering/kernels/kernels.h"
#include "lowering/loops/conditions.h"
#include "lowering/loops/traversal.h"
#include "lowering/routines/normal_form.h"

namespace tgauge::loops {
namespace {

/// Past this, the iterations share one copy of a local, which keeps them in order.
constexpr double kMostCopiedElements = 1 << 26;

class RoutineWriter {
 public:
  RoutineWriter(const routine::Routine& source, std::vector<BufferId> buffers, BufferId owner,
                Program& program, const Contract& contract)
      : source_(source),
        buffers_(std::move(buffers)),
        owner_(owner),
        program_(program),
        contract_(contract),
        copies_(buffers_.size()) {}

  Block block(const routine::Block& statements) {
    Block result;
    for (const routine::Stmt& stmt : statements) {
      std::ranges::move(
          std::visit([&](const auto& kind) { return this->lowered(kind); }, stmt.kind),
          std::back_inserter(result));
    }
    return result;
  }

  Block zeros(size_t tensor) const {
    const TensorType& type = source_.tensors[tensor].type;
    return nest_over(type.shape, buffers_[tensor], "i", [&](const Point& point) {
      return Block{
          {Store{{buffers_[tensor], joined(copies_[tensor], point)}, literal(type.dtype, 0)}}};
    });
  }

 private:
  LoopId id_of(size_t counter) const { return {owner_, source_.counters[counter]}; }

  Block lowered(const routine::Declare& local) {
    const auto& [name, own_type, kind] = source_.tensors[local.tensor];
    auto elements = static_cast<double>(own_type.size());
    for (const int64_t extent : extents_) elements *= static_cast<double>(extent);
    TensorType type = own_type;
    if (elements <= kMostCopiedElements) {
      type.shape.insert(type.shape.begin(), extents_.begin(), extents_.end());
      copies_[local.tensor] = open_;
    }
    buffers_[local.tensor] = program_.allocate(program_.buffer(owner_).name + "." + name, type,
                                               row_major_strides(type.shape));
    program_.buffers.back().copy_axes = std::ssize(copies_[local.tensor]);
    return zeros(local.tensor);
  }

  Block lowered(const routine::Assign& assign) const {
    const routine::Expr* term = &assign.value;
    std::optional<Opcode> combine;
    if (assign.adds) {
      combine = Opcode::Add;
    } else if ((term->is(Op::Min) || term->is(Op::Max)) && term->operands[0] == assign.target) {
      combine = term->is(Op::Min) ? Opcode::Min : Opcode::Max;
      term = &term->operands[1];
    }
    return {{Store{element(assign.target), expr(*term), combine,
                   combine && may_reorder(*combine, term->dtype, contract_)}}};
  }

  Block lowered(const routine::Loop& loop) {
    const LoopId id = id_of(loop.counter);
    const int64_t extent = loop.limit.value_or(0);
    open_.push_back(counter(id));
    extents_.push_back(extent);
    Block body = block(loop.body);
    open_.pop_back();
    extents_.pop_back();
    if (body.empty()) return {};
    const std::optional<routine::Linear> trips = linear_form(loop.to);
    if (!trips || !trips->factors.empty() || trips->constant < extent)
      body = guarded(std::move(body), counter(id) < expr(loop.to));
    return {{For{id, extent, std::move(body)}}};
  }

  Block lowered(const routine::Branch& branch) {
    Block both = guarded(block(branch.body), expr(branch.condition));
    std::ranges::move(guarded(block(branch.otherwise), expr(negation(branch.condition))),
                      std::back_inserter(both));
    return both;
  }

  Element element(const routine::Expr& place) const {
    Exprs indices = copies_[place.id];
    for (const routine::Expr& position : place.operands) indices.push_back(expr(position));
    return {buffers_[place.id], std::move(indices)};
  }

  Expr expr(const routine::Expr& source) const {
    if (const std::optional<routine::Linear> form = linear_form(source)) {
      Affine sum{form->constant};
      for (const auto& [id, factor] : form->factors) sum.coefficients[id_of(id)] = factor;
      return index(std::move(sum));
    }
    if (source.form == routine::ExprForm::Number) return literal(value_of(source));
    if (source.form == routine::ExprForm::Element) return {source.dtype, {element(source)}};
    Exprs operands;
    for (const routine::Expr& operand : source.operands) operands.push_back(expr(operand));
    return scalar_result(source.op, operands, source.dtype);
  }

  const routine::Routine& source_;
  /// By the tensor's number.
  std::vector<BufferId> buffers_;
  BufferId owner_;
  Program& program_;
  const Contract& contract_;
  /// By the tensor's number: the counters that pick its copy.
  std::vector<Exprs> copies_;
  // Of the loops that are open.
  Exprs open_;
  Ints extents_;
};

}  // namespace

Block loops_for(const routine::Routine& source, const std::vector<BufferId>& operands,
                const std::vector<BufferId>& results, Program& program, const Contract& contract) {
  const routine::Routine normal = normalised(source);
  const std::vector<size_t> ins = normal.tensors_of(routine::Kind::In);
  const std::vector<size_t> outs = normal.tensors_of(routine::Kind::Out);
  std::vector<BufferId> buffers(normal.tensors.size());
  for (size_t i = 0; i < ins.size(); ++i) buffers[ins[i]] = operands[i];
  for (size_t i = 0; i < outs.size(); ++i) buffers[outs[i]] = results[i];

  RoutineWriter writer(normal, std::move(buffers), results.front(), program, contract);
  Block body;
  for (const size_t out : outs) std::ranges::move(writer.zeros(out), std::back_inserter(body));
  std::ranges::move(writer.block(normal.body), std::back_inserter(body));
  return body;
}

}  // namespace tgauge::loops
