#include <cstring>

#include "simulator/instructions/families.h"
#include "simulator/instructions/scalar/lanewise.h"
#include "simulator/machine/block.h"

namespace tgauge::gpu::sim {
namespace {

constexpr size_t kMaxVectorBytes = 16;
constexpr uint8_t kPlain = 0;
constexpr uint8_t kAtomic = 1;

/// LLVM widens a load over bytes that it doesn't need, and says which in a pragma.
void gather_used_bytes(Warp& warp, const Instruction& instruction, Address address,
                       std::span<char> bytes) {
  for (size_t byte = 0; byte < bytes.size(); ++byte) {
    if ((instruction.used_bytes >> byte & 1) == 0) continue;
    bytes[byte] = *warp.block->reach(warp, address + byte, 1, byte == 0 ? bytes.size() : 1,
                                     instruction.form->access);
  }
}

void prepare_atomic_store(Block& block, const Form& form, Address address, size_t bytes) {
  if (form.releases) block.clocks().fence(block.site.thread);
  Region& region = block.spaces.region(address, Access::Atomic);
  block.machine.checker.initialise(region, address - region.base, bytes, block.site);
}

bool reach_together(Warp& warp, const Instruction& instruction, Mask lanes, size_t operand,
                    size_t bytes, Places& places) {
  const Space space = instruction.form->space;
  const Word mask = space == Space::Shared ? UINT32_MAX : UINT64_MAX;
  Row addresses = warp[instruction.operands[operand]];
  for (Address& address : addresses)
    address = window_start(space) + ((address + instruction.offsets[0]) & mask);
  if (space == Space::Global && !kGlobalWindow.holds(addresses[*Lanes{lanes}])) return false;
  Block& block = *warp.block;
  block.site.line = instruction.line;
  return block.spaces.reach_together(warp, lanes, addresses, bytes, instruction.form->access,
                                     block.site, places);
}

/// Checks the access of each lane, and finds its bytes.
void find_places(Warp& warp, const Instruction& instruction, Mask lanes, size_t operand,
                 Places& places) {
  Block& block = *warp.block;
  const Form& form = *instruction.form;
  const size_t bytes = form.count * form.type.bytes();
  if (form.mode == kPlain && reach_together(warp, instruction, lanes, operand, bytes, places))
    return;
  for (const int lane : Lanes{lanes}) {
    const Address address = block.address(warp, lane, instruction, operand);
    Access access = form.access;
    if (form.mode != kPlain && !kPrivateWindow.holds(address)) {
      access = form.access == Access::Read ? Access::Tolerant : Access::Atomic;
      if (access == Access::Atomic) prepare_atomic_store(block, form, address, bytes);
      block.clocks().note_atomic(block.site.thread);
    }
    places[lane] = block.reach(warp, address, bytes, bytes, access);
  }
}

template <class Element>
void load(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Form form = *instruction.form;
  Places places;
  std::array<std::array<char, kMaxVectorBytes>, kLanes> gathered;
  if (instruction.used_bytes == Instruction::kAllBytes) {
    find_places(warp, instruction, lanes, form.count, places);
  } else {
    for (const int lane : Lanes{lanes}) {
      gathered[lane] = {};
      places[lane] = gathered[lane].data();
      gather_used_bytes(warp, instruction, warp.block->address(warp, lane, instruction, form.count),
                        {places[lane], form.count * sizeof(Element)});
    }
  }
  for (size_t index = 0; index < form.count; ++index) {
    Row& values = warp[instruction.operands[index]];
    for (const int lane : Lanes{lanes}) {
      Element element;
      std::memcpy(&element, places[lane] + index * sizeof element, sizeof element);
      values[lane] = form.type.extend(element);
    }
  }
}

template <class Element>
void store(Warp& warp, const Instruction& instruction, Mask lanes) {
  Places places;
  find_places(warp, instruction, lanes, 0, places);
  for (size_t index = 0; index < instruction.form->count; ++index) {
    const Row& values = warp[instruction.operands[1 + index]];
    for (const int lane : Lanes{lanes}) {
      const auto element = static_cast<Element>(values[lane]);
      std::memcpy(places[lane] + index * sizeof element, &element, sizeof element);
    }
  }
}

void decode_load_or_store(Opcode& opcode, bool loads, Operation& operation) {
  Form& form = operation.form;
  form.space = opcode.take_space();
  form.releases = opcode.take("release");
  form.mode =
      form.releases || opcode.take_one({"relaxed", "acquire", "volatile"}) ? kAtomic : kPlain;
  form.access = loads ? Access::Read : Access::Write;
  opcode.take_scope();
  opcode.ignore({"weak", "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "L1::evict_normal",
                 "L1::evict_first", "L1::evict_last", "L1::no_allocate", "L2::64B", "L2::128B",
                 "L2::256B"});
  if (const auto vector = opcode.take_one({"v2", "v4"})) form.count = 2 << *vector;
  form.type = form.source = opcode.take_type();
  if (form.type.is_pair || form.count * form.type.bytes() > kMaxVectorBytes) opcode.refuse();
  switch (form.type.bytes()) {
    case 1: operation.run = loads ? load<uint8_t> : store<uint8_t>; break;
    case 2: operation.run = loads ? load<uint16_t> : store<uint16_t>; break;
    case 4: operation.run = loads ? load<uint32_t> : store<uint32_t>; break;
    case 8: operation.run = loads ? load<uint64_t> : store<uint64_t>; break;
    default: opcode.refuse();
  }
  const char letter = loads ? 'd' : 's';
  const std::string values =
      form.count == 1 ? std::string{letter} : list_pattern(letter, form.count);
  operation.pattern = loads ? values + ",a" : "a," + values;
}

Word from_space(const Form& form, Word address) { return to_generic(form.space, address); }
Word into_space(const Form& form, Word address) { return address - window_start(form.space); }

Word is_in_space(const Form& form, Word address) {
  const Address start =
      form.space == Space::Global ? kGlobalWindow.start : window_start(form.space);
  return static_cast<Word>(Window{start}.holds(address));
}

}  // namespace

void decode_transfer(Opcode& opcode, Operation& operation) {
  if (opcode.is("ld") || opcode.is("ldu") || opcode.is("st")) {
    decode_load_or_store(opcode, !opcode.is("st"), operation);
  } else if (opcode.is("cvta") && opcode.take("u64")) {
    operation = {opcode.take("to") ? lanewise<into_space> : lanewise<from_space>, "d,s"};
    operation.form.space = opcode.take_space();
  } else if (opcode.is("isspacep")) {
    operation = {lanewise<is_in_space>, "d,s"};
    operation.form.space = opcode.take_space();
  }
}

}  // namespace tgauge::gpu::sim
