#pragma once

#include <optional>
#include <span>

#include "lowering/loops/traversal.h"

/// Whether two accesses can touch the same element. "Yes" is always a safe answer, and is the one
/// given for indirect indices. Conditions are ignored.
namespace tgauge::loops {

/// Where the first access is in a loop, against the second.
enum class Order : uint8_t { Same, Earlier, Later };

/// For the outermost loops of both accesses. Those further in may be at any iteration.
using Orders = std::vector<Order>;

/// The same iteration of `depth` loops, and then these.
Orders orders_at(size_t depth, const Orders& inner);

/// `Quick` never asks the solver.
enum class Rigour : uint8_t { Quick, Exact };

/// It takes the two for accesses to one storage, whether they are or not.
bool may_meet(const Program& program, const Access& first, const Access& second,
              const Orders& orders, Rigour rigour);

/// Says that a pair of accesses may change places even if they meet.
using Exemption = std::function<bool(const Access& first, const Access& second)>;

/// Updates that may come in any order.
bool commute(const Access& first, const Access& second);

/// A pair, one of each list, that may meet with one of them writing. It is described as "the write
/// of y[i0] and the read of y[i0 - 1]".
std::optional<std::string> find_dependence(const Program& program, const Accesses& first,
                                           const Accesses& second, const Orders& orders,
                                           const Exemption& is_exempt);

}  // namespace tgauge::loops
