#include <cstring>

#include "simulator/errors.h"
#include "simulator/instructions/families.h"
#include "simulator/instructions/scalar/formats.h"
#include "simulator/machine/block.h"

namespace tgauge::gpu::sim {
namespace {

enum class Update : uint8_t { Add, Min, Max, And, Or, Xor, Exchange, Increment, Decrement, Swap };

Word float_sum(const Type& type, Word a, Word b, bool flushes) {
  const Form form{.type = type, .source = type, .flushes = flushes};
  const auto sum = [&](int shift) {
    return float_result(form, float_operand(form, a >> shift) + float_operand(form, b >> shift));
  };
  return type.is_pair ? sum(0) | sum(16) << 16 : sum(0);
}

Word updated(const Form& form, Word old, Word b, Word c, bool is_global) {
  const Type& type = form.type;
  if (type.is_float()) return float_sum(type, old, b, is_global && type.bits == 32);
  b &= type.mask;
  switch (static_cast<Update>(form.mode)) {
    case Update::Add: return old + b;
    case Update::Min: return type.rank(b) < type.rank(old) ? b : old;
    case Update::Max: return type.rank(b) > type.rank(old) ? b : old;
    case Update::And: return old & b;
    case Update::Or: return old | b;
    case Update::Xor: return old ^ b;
    case Update::Increment: return old >= b ? 0 : old + 1;
    case Update::Decrement: return old == 0 || old > b ? b : old - 1;
    case Update::Swap: return old == b ? c : old;
    default: return b;
  }
}

/// `red` has no destination before its address.
template <size_t First>
void update(Warp& warp, const Instruction& instruction, Mask lanes) {
  Block& block = *warp.block;
  const Form& form = *instruction.form;
  const size_t bytes = form.type.bytes();
  // The lanes take their turns in no fixed order.
  const int rotation = static_cast<int>(block.machine.draw(kLanes));
  for (const int turn : Lanes{std::rotr(lanes, rotation)}) {
    const int lane = (turn + rotation) % kLanes;
    const Address address = block.address(warp, lane, instruction, First);
    if (kPrivateWindow.holds(address)) fail(Problem::Memory, "atomic access to local memory");
    if (form.releases) block.clocks().fence(block.site.thread);
    char* place = block.reach(warp, address, bytes, bytes, form.access);
    block.clocks().note_atomic(block.site.thread);
    Word old = 0;
    std::memcpy(&old, place, bytes);
    const Word value =
        updated(form, old, warp[instruction.operands[First + 1]][lane],
                warp[instruction.operands[First + 2]][lane], kGlobalWindow.holds(address));
    std::memcpy(place, &value, bytes);
    if (First == 1) warp[instruction.operands[0]][lane] = old;
  }
}

}  // namespace

void decode_atomic(Opcode& opcode, Operation& operation) {
  if (!opcode.is("atom") && !opcode.is("red")) return;
  Form& form = operation.form;
  form.space = opcode.take_space();
  form.releases = opcode.take_one({"release", "acq_rel"}).has_value();
  opcode.take_scope();
  opcode.ignore({"relaxed", "acquire", "noftz"});
  form.mode =
      opcode.require_one({"add", "min", "max", "and", "or", "xor", "exch", "inc", "dec", "cas"});
  form.type = form.source = opcode.take_type();
  const auto kind = static_cast<Update>(form.mode);
  if (form.type.bits < 16 || (form.type.is_float() && kind != Update::Add)) opcode.refuse();
  if (form.type.fraction_bits == 7) operation.architecture = 90;
  operation.is_compare_and_swap = kind == Update::Swap;
  form.access = kind == Update::Swap ? Access::Tolerant : Access::Atomic;
  operation.run = opcode.is("atom") ? update<1> : update<0>;
  operation.pattern = opcode.is("atom") ? "d,a,s" : "a,s";
  if (kind == Update::Swap) operation.pattern += ",s";
}

}  // namespace tgauge::gpu::sim
