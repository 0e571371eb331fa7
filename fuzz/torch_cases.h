#pragma once

#include <span>

#include "fuzz/generator/policy.h"
#include "reference/reference.h"
#include "targets/torch/programs.h"

namespace tgauge {

/// Whether PyTorch programs can keep to the policy. Its limits on ops and dtypes are about graphs.
bool suits_torch_programs(const Policy& policy);

struct GeneratedProgram {
  Case test_case;
  /// Under the policy's contract.
  Expectations expected;
};

/// The programs with these numbers. Each is well-defined, and its enclosures decide something.
std::vector<GeneratedProgram> generate_programs(const TorchPrograms& programs, const Policy& policy,
                                                uint64_t seed, std::span<const uint64_t> indices);

}  // namespace tgauge
