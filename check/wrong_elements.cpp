#include "check/wrong_elements.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "ir/base/text.h"

namespace tgauge {
namespace {

/// The error over what is permitted, and then the error itself for those that permit none.
std::pair<double, double> badness(const Expectation& expected, double value, int64_t position) {
  const auto of = [&](double exact, double least, double most) {
    const double error = std::abs(value - exact);
    if (!std::isfinite(error)) return std::pair<double, double>(INFINITY, INFINITY);
    return std::pair(error / std::abs((value < exact ? least : most) - exact), error);
  };
  if (expected.floats.empty()) {
    const reference::Int& x = expected.ints[position];
    return of(static_cast<double>(x.exact), static_cast<double>(x.lo), static_cast<double>(x.hi));
  }
  const reference::Float<double>& x = expected.floats[position];
  return x.finite.empty() ? of(x.exact, x.exact, x.exact) : of(x.exact, x.finite.lo, x.finite.hi);
}

struct Selection {
  std::string text;
  int64_t size;
};

/// The tightest slice around the marked indices, or a list of them if they are few.
Selection selection_of(const std::vector<bool>& is_marked) {
  constexpr int64_t kLongestList = 4;
  Ints marked;
  for (int64_t i = 0; i < std::ssize(is_marked); ++i) {
    if (is_marked[i]) marked.push_back(i);
  }
  const int64_t count = std::ssize(marked);
  if (count == std::ssize(is_marked)) return {":", count};
  if (count == 1) return {std::to_string(marked.front()), 1};
  int64_t step = 0;
  for (const int64_t index : marked) step = std::gcd(step, index - marked.front());
  const int64_t size = ((marked.back() - marked.front()) / step) + 1;
  if (count <= kLongestList && (size > count || step > 1)) return {list_text(marked), count};
  const bool reaches_end = marked.back() + step >= std::ssize(is_marked);
  return {fmt::format("{}:{}{}", marked.front() > 0 ? std::to_string(marked.front()) : "",
                      reaches_end ? "" : std::to_string(marked.back() + 1),
                      step > 1 ? fmt::format(":{}", step) : ""),
          size};
}

}  // namespace

std::string WrongElements::region() const {
  std::vector<std::string> texts;
  texts.reserve(indices.size());
  for (const std::vector<bool>& axis : indices) texts.push_back(selection_of(axis).text);
  return "[" + join(texts) + "]";
}

int64_t WrongElements::region_size() const {
  int64_t size = 1;
  for (const std::vector<bool>& axis : indices) size *= selection_of(axis).size;
  return size;
}

WrongElements wrong_elements(const Expectation& expected, const Tensor& answer,
                             double least_excess) {
  WrongElements wrong;
  const Shape& shape = answer.shape();
  for (const int64_t length : shape) wrong.indices.emplace_back(length);
  std::pair<double, double> worst(-1, -1);
  for (int64_t position = 0; position < expected.size(); ++position) {
    if (expected.permits(answer, position)) continue;
    const double value = answer.real(position);
    const auto own = badness(expected, value, position);
    if (own.first < least_excess) continue;
    ++wrong.count;
    wrong.non_finite += std::isfinite(value) ? 0 : 1;
    wrong.zeros += value == 0 ? 1 : 0;
    if (own > worst) {
      worst = own;
      wrong.worst = position;
    }
    int64_t rest = position;
    for (size_t axis = shape.size(); axis-- > 0; rest /= shape[axis])
      wrong.indices[axis][rest % shape[axis]] = true;
  }
  wrong.excess = worst.first;
  return wrong;
}

}  // namespace tgauge
