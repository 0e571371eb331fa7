#include "fuzz/generator/quality.h"

#include <algorithm>

namespace tgauge {
namespace {

constexpr double kSharpWidth = 5e-5;

}  // namespace

bool Summary::within(Domain domain) const {
  switch (domain) {
    case Domain::Positive: return least > 0;
    case Domain::NonZero: return !may_be_zero;
    case Domain::WithinOne: return least >= -1 && most <= 1;
    case Domain::Any: break;
  }
  return true;
}

Summary summarise(const Expectation& tensor) {
  Summary summary{.size = tensor.size()};
  for (const reference::Float<double>& x : tensor.floats) {
    summary.least = std::min(summary.least, x.finite.lo);
    summary.most = std::max(summary.most, x.finite.hi);
    summary.may_be_zero |= x.may_be_zero();
    summary.special += x.specials.any() ? 1 : 0;
    summary.sharp += x.finite.hi - x.finite.lo <= kSharpWidth * std::abs(x.exact) ? 1 : 0;
    summary.uniform &= x.exact == tensor.floats.front().exact;
  }
  for (const reference::Int& x : tensor.ints) {
    summary.least = std::min(summary.least, static_cast<double>(x.lo));
    summary.most = std::max(summary.most, static_cast<double>(x.hi));
    summary.may_be_zero |= x.lo <= 0 && x.hi >= 0;
    summary.sharp += x.is_single() ? 1 : 0;
    summary.uniform &= x.exact == tensor.ints.front().exact;
  }
  summary.decided = tensor.count_decided();
  return summary;
}

bool is_informative(const Summary& result, DType dtype, InputMode mode) {
  if (result.size == 0) return true;
  if (mode == InputMode::Special)
    return result.share(result.decided) >= 0.9 && result.share(result.special) <= 0.7;
  if (result.special > 0) return false;
  if (!is_float(dtype)) return result.share(result.decided) >= 0.95;
  const bool vanished = result.uniform && (result.size > 1 || result.may_be_zero);
  if (vanished && (result.may_be_zero || result.size > 16)) return false;
  if (kHalves.contains(dtype)) return result.share(result.decided) >= 0.9;
  return result.share(result.decided) >= 0.98 && result.share(result.sharp) >= 0.6;
}

}  // namespace tgauge
