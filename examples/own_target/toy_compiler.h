#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

/// Stands for your compiler, and knows nothing of Tensorgauge: arithmetic on vectors of floats.
namespace toy {

enum class Opcode : uint8_t { Add, Sub, Mul, Neg };

/// The numbers are registers.
struct Instruction {
  Opcode opcode;
  size_t result;
  size_t left;
  size_t right;
};

using Program = std::vector<Instruction>;
using Registers = std::vector<std::vector<float>>;

/// A bug to switch on, so that there is something to find.
enum class Bug : uint8_t { None, Miscompile, Crash, Hang };

/// Gives the operands of each instruction that commutes one order.
Program sort_operands(Program program, Bug bug);

/// An operand of one element stands for as many as the other has.
void execute(const Program& program, Registers& registers);

}  // namespace toy
