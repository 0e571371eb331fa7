#pragma once

#include <deque>
#include <string>
#include <unordered_map>

#include "simulator/instructions/instruction.h"

namespace tgauge::gpu::sim {

/// Works out what each opcode does, once.
class Decoder {
 public:
  /// A `mov` may also pack some registers (a count above 0) or unpack them (below 0).
  const Operation& decode(std::string_view opcode, int packing);

 private:
  std::deque<std::string> opcodes_;
  std::unordered_map<std::string_view, Operation> operations_;
};

}  // namespace tgauge::gpu::sim
