#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace tgauge {

/// A bug planted in the built-in pipeline, by which the fuzzer is measured.
enum class Fault : uint8_t {
  None,
  SubFromZero,
  TransposeMergeOrder,
  DivByShift,
  MaxFromZero,
  ConcatOverrun,
};

struct FaultInfo {
  Fault fault;
  std::string_view name;
  /// The first stage that is wrong.
  std::string_view stage;
  std::string_view summary;
};

std::span<const FaultInfo> all_faults();

/// An empty name is `Fault::None`. Rejects an unknown one.
Fault parse_fault(std::string_view name);

}  // namespace tgauge
