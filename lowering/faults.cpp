#include "lowering/faults.h"

#include <array>

#include "ir/base/error.h"
#include "ir/base/text.h"

namespace tgauge {
namespace {

constexpr auto kFaults = std::to_array<FaultInfo>({
    {Fault::SubFromZero, "sub-from-zero", "simplified", "0 - x becomes x"},
    {Fault::TransposeMergeOrder, "transpose-merge-order", "simplified",
     "two transposes are merged in the wrong order"},
    {Fault::DivByShift, "div-by-shift", "simplified",
     "signed division by a power of two becomes a bare shift, which rounds down"},
    {Fault::MaxFromZero, "max-from-zero", "loops", "ReduceMax and MaxPool start from 0"},
    {Fault::ConcatOverrun, "concat-overrun", "loops",
     "the copy of Concat's last operand runs one step too far"},
});

}  // namespace

std::span<const FaultInfo> all_faults() { return kFaults; }

Fault parse_fault(std::string_view name) {
  if (name.empty()) return Fault::None;
  Names known;
  for (const FaultInfo& info : kFaults) {
    if (info.name == name) return info.fault;
    known.push_back(info.name);
  }
  reject("unknown fault {}; {}", in_quotes(name), suggestion(name, known));
}

}  // namespace tgauge
