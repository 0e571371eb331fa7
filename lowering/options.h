#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/base/tensor.h"
#include "ir/case/contract.h"
#include "ir/case/schedule.h"
#include "lowering/faults.h"
#include "lowering/stage.h"

namespace tgauge {

namespace loops {
struct Program;
}

struct LoweringOptions {
  /// The pipeline takes only the freedoms that this grants.
  Contract contract;
  Fault fault = Fault::None;
  std::vector<Step> steps;
  /// Later stages change nothing.
  Stage last = Stage::LlvmOpt;
  /// The texts of the parts that may run. All may if there is no list.
  std::optional<std::vector<std::string>> parts;
  /// Runs a program that has no inputs. Without it, no constant is folded.
  std::vector<Tensor> (*evaluate)(const loops::Program&) = nullptr;
  /// The width of the machine's vectors.
  int64_t vector_bytes = 16;
  /// The GPU's compute capability, such as 90. It is 0 for the CPU.
  int architecture = 0;
  /// Receives what the pipeline decides, if it isn't null.
  Decisions* log = nullptr;

  bool is_for_gpu() const { return architecture != 0; }
  Processor machine() const { return is_for_gpu() ? Processor::Gpu : Processor::Cpu; }
  bool enables(const Part& part) const;
  /// Logs that a rewrite was used, once however often it was.
  void note(const Part& part) const;
  /// `refusal` is empty for a step that was applied.
  void note(const Part& part, const Step& step, std::string refusal) const;
};

}  // namespace tgauge
