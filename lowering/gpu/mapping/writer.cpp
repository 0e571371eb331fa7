#include "lowering/gpu/mapping/writer.h"

namespace tgauge::gpu {
namespace {

using namespace loops;

Expr in_32_bits(Opcode opcode, const Expr& x, int64_t divisor) {
  const Expr by = literal(DType::U32, static_cast<double>(divisor));
  const auto* widening = x.as<Apply>();
  const bool is_narrow = widening != nullptr && widening->opcode == Opcode::Cast &&
                         widening->operands.front().dtype() == DType::U32;
  return cast(compute(opcode, {is_narrow ? widening->operands.front() : cast(x, DType::U32), by}),
              DType::I64);
}

BufferId add_local(Program& program, std::string name, const TensorType& type) {
  return program.allocate_local(std::move(name), type, row_major_strides(type.shape));
}

}  // namespace

Expr quotient(const Expr& x, int64_t divisor) {
  return divisor == 1 ? x : in_32_bits(Opcode::Div, x, divisor);
}

Expr remainder(const Expr& x, int64_t divisor) {
  return divisor == 1 ? index(0) : in_32_bits(Opcode::Rem, x, divisor);
}

Ops when_all(const Exprs& conditions, Ops body) {
  if (conditions.empty()) return body;
  Ops branch(1, {When{all_of(conditions), {}}});
  std::get<When>(branch.front().kind).body = std::move(body);
  return branch;
}

Ops on_first_thread(Ops body) { return when_all({thread_number() < index(1)}, std::move(body)); }

Ops do_store(Store store) { return {{Plain{{{std::move(store)}}}}}; }

Ops run(Intrinsic intrinsic, Exprs operands) {
  return {{Instruction{intrinsic, std::move(operands)}}};
}

Ops enter(const Nest& band, const Expr& number) {
  Ops lets;
  const auto all = static_cast<int64_t>(iterations(band));
  int64_t inside = all;
  for (const For* loop : band) {
    const bool is_outermost = inside == all;
    inside /= loop->extent;
    const Expr passes = quotient(number, inside);
    lets.push_back({Let{loop->id, is_outermost ? passes : remainder(passes, loop->extent)}});
  }
  return lets;
}

BufferId KernelWriter::add_registers(std::string name, const TensorType& type) {
  return kernel.registers.emplace_back(add_local(program, std::move(name), type));
}

BufferId KernelWriter::add_shared(std::string name, const TensorType& type, int64_t alignment) {
  return kernel.shared
      .emplace_back(SharedBuffer{add_local(program, std::move(name), type), alignment})
      .buffer;
}

Ops KernelWriter::spread(const Nest& band, Ops body) const {
  const auto count = static_cast<int64_t>(iterations(band));
  const int64_t rounds = divide_up(count, kernel.threads);
  const LoopId round = named("round");
  const Expr number =
      rounds == 1 ? thread_number() : counter(round) * kernel.threads + thread_number();
  Ops work = enter(band, number);
  work += std::move(body);
  if (count % kernel.threads != 0) {
    if (fault == Fault::ReturnBeforeBarrier) {
      work.insert(work.begin(), {Guard{number < index(count)}});
    } else {
      work = when_all({number < index(count)}, std::move(work));
    }
  }
  // Even one round keeps the counters to itself.
  return {{Repeat{round, rounds, std::move(work)}}};
}

}  // namespace tgauge::gpu
