#include <cstring>

#include "simulator/errors.h"
#include "simulator/instructions/families.h"
#include "simulator/instructions/parallel/collectives.h"
#include "simulator/instructions/scalar/formats.h"
#include "simulator/machine/block.h"

// In a fragment of an 8 by 8 matrix, a lane has two neighbours in the row `lane / 4`, from the
// column `2 * (lane % 4)`. Larger matrices are made of those.
namespace tgauge::gpu::sim {
namespace {

template <class Element, size_t Rows, size_t Columns>
using Matrix = std::array<std::array<Element, Columns>, Rows>;

bool gather_whole_warp(Warp& warp, const Instruction& instruction, Mask lanes) {
  if (warp.alive != kAllLanes) {
    warp.block->focus(warp, *Lanes{lanes}, instruction);
    fail(Problem::Execution, "missing lanes: only {} of the warp are running",
         std::popcount(warp.alive));
  }
  return gather(warp, instruction, lanes, kAllLanes) != 0;
}

template <bool Transposes>
void load_matrices(Warp& warp, const Instruction& instruction, Mask lanes) {
  if (!gather_whole_warp(warp, instruction, lanes)) return;
  Block& block = *warp.block;
  const int count = instruction.form->count;
  Matrix<uint16_t, kLanes, 8> rows{};
  constexpr size_t kRowBytes = sizeof rows[0];
  for (int lane = 0; lane < 8 * count; ++lane) {
    const Address address = block.address(warp, lane, instruction, count);
    if (!kSharedWindow.holds(address)) fail(Problem::Memory, "ldmatrix outside shared memory");
    std::memcpy(rows[lane].data(), block.reach(warp, address, kRowBytes, kRowBytes, Access::Read),
                kRowBytes);
  }
  for (int matrix = 0; matrix < count; ++matrix) {
    const auto element = [&](int row, int column) -> Word {
      return Transposes ? rows[8 * matrix + column][row] : rows[8 * matrix + row][column];
    };
    for (int lane = 0; lane < kLanes; ++lane) {
      warp[instruction.operands[matrix]][lane] =
          element(lane / 4, 2 * (lane % 4)) | element(lane / 4, 2 * (lane % 4) + 1) << 16;
    }
  }
}

/// The order and the precision of the sum are unspecified. Here it is rounded once.
void multiply_matrices(Warp& warp, const Instruction& instruction, Mask lanes) {
  if (!gather_whole_warp(warp, instruction, lanes)) return;
  constexpr size_t kFirstA = 4;
  constexpr size_t kFirstB = 8;
  constexpr size_t kFirstC = 10;
  const auto spread = [&](size_t operand, auto& matrix, int top, int left) {
    for (int lane = 0; lane < kLanes; ++lane) {
      const Word pair = warp[instruction.operands[operand]][lane];
      for (int half = 0; half < 2; ++half) {
        matrix[top + lane / 4][left + 2 * (lane % 4) + half] =
            half_to_double(instruction.form->type, pair >> 16 * half);
      }
    }
  };
  Matrix<double, 16, 16> a{};
  Matrix<double, 8, 16> b_transposed{};
  for (int part = 0; part < 4; ++part) spread(kFirstA + part, a, 8 * (part % 2), 8 * (part / 2));
  for (int part = 0; part < 2; ++part) spread(kFirstB + part, b_transposed, 0, 8 * part);

  for (int lane = 0; lane < kLanes; ++lane) {
    std::array<double, 4> sums{};
    for (int part = 0; part < 4; ++part) {
      const auto& row = a[lane / 4 + 8 * (part / 2)];
      const auto& column = b_transposed[2 * (lane % 4) + part % 2];
      sums[part] = to_double(kF32, warp[instruction.operands[kFirstC + part]][lane]);
      for (int k = 0; k < 16; ++k) sums[part] += row[k] * column[k];
    }
    for (int part = 0; part < 4; ++part)
      warp[instruction.operands[part]][lane] = from_double(kF32, sums[part]);
  }
}

}  // namespace

void decode_matrix(Opcode& opcode, Operation& operation) {
  const auto require_all = [&](Opcode::Words modifiers) {
    for (const std::string_view modifier : modifiers) opcode.require_one({modifier});
  };
  Form& form = operation.form;
  if (opcode.is("ldmatrix")) {
    require_all({"sync", "aligned", "m8n8", "b16"});
    form.space = opcode.take_space();
    form.count = 1 << opcode.require_one({"x1", "x2", "x4"});
    operation.run = opcode.take("trans") ? load_matrices<true> : load_matrices<false>;
    operation.pattern = (form.count == 1 ? "d" : list_pattern('d', form.count)) + ",a";
  } else if (opcode.is("mma")) {
    const std::string_view element = opcode.has("bf16") ? "bf16" : "f16";
    require_all({"sync", "aligned", "m16n8k16", "row", "col", "f32", element, element, "f32"});
    form.type = *type_named(element);
    form.source = kF32;
    operation.run = multiply_matrices;
    operation.pattern = "{d,d,d,d},{s,s,s,s},{s,s},{s,s,s,s}";
  }
}

}  // namespace tgauge::gpu::sim
