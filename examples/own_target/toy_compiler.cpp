#include "toy_compiler.h"

#include <chrono>
#include <cstdlib>
#include <thread>
#include <utility>

namespace toy {
namespace {

bool commutes(Opcode opcode, Bug bug) {
  if (opcode != Opcode::Sub) return true;
  if (bug == Bug::Crash) std::abort();
  if (bug == Bug::Hang) std::this_thread::sleep_for(std::chrono::hours(1));
  return bug == Bug::Miscompile;
}

float apply(Opcode opcode, float left, float right) {
  switch (opcode) {
    case Opcode::Add: return left + right;
    case Opcode::Sub: return left - right;
    case Opcode::Mul: return left * right;
    case Opcode::Neg: return -left;
  }
  std::abort();
}

}  // namespace

Program sort_operands(Program program, Bug bug) {
  for (Instruction& instruction : program) {
    if (commutes(instruction.opcode, bug) && instruction.left < instruction.right)
      std::swap(instruction.left, instruction.right);
  }
  return program;
}

void execute(const Program& program, Registers& registers) {
  for (const Instruction& instruction : program) {
    const std::vector<float>& left = registers[instruction.left];
    const std::vector<float>& right = registers[instruction.right];
    std::vector<float>& result = registers[instruction.result];
    result.resize(left.size() == 1 ? right.size() : left.size());
    for (size_t i = 0; i < result.size(); ++i)
      result[i] = apply(instruction.opcode, left[i % left.size()], right[i % right.size()]);
  }
}

}  // namespace toy
