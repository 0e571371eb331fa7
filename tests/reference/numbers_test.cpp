#include <bit>
#include <cmath>

#include "fuzz/generator/choices.h"
#include "reference/numbers/precise.h"
#include "tests/support/catch.h"

// The fast tier's numbers against MPFR.

namespace tgauge::reference {
namespace {

/// Ordinary sizes, any finite bit pattern, and the ends of the range.
double draw(Random& random) {
  const double sign = random.below(2) == 0 ? 1 : -1;
  switch (random.below(8)) {
    case 0: {
      const auto any = std::bit_cast<double>(random.next());
      return std::isfinite(any) ? any : sign;
    }
    case 1: {
      constexpr std::array kEnds = {DBL_MAX, DBL_MIN, DBL_TRUE_MIN, 0x1.8p971, 1.0, 3.0};
      return sign * kEnds[random.below(kEnds.size())];
    }
    case 2: return sign * (1 - std::ldexp(random.unit(), -static_cast<int>(random.below(50))));
    case 3: return sign * 760 * random.unit();
    default: return sign * std::ldexp(1 + random.unit(), static_cast<int>(random.below(16)) - 11);
  }
}

bool contains(const Bracket<double>& fast, const Bracket<Precise>& precise) {
  return fast.below <= precise.below && precise.above <= fast.above;
}

TEST_CASE("the C library's functions are as accurate as the fast tier takes them to be") {
  Random random(1);
  for (size_t index = 0; index < kFunctionNames.size(); ++index) {
    const auto function = static_cast<Function>(index);
    int compared = 0;
    for (int trial = 0; trial < 4000; ++trial) {
      const bool is_power = function == Function::Pow;
      const double x = is_power ? std::abs(draw(random)) : draw(random);
      const double y = draw(random);
      if (!is_power && is_nan(apply(function, x))) continue;
      ++compared;
      if (is_power ? contains(bracket_power(x, y), bracket_power(Precise(x), Precise(y)))
                   : contains(bracket(function, x), bracket(function, Precise(x)))) {
        continue;
      }
      FAIL(kFunctionNames[index] << " of " << std::hexfloat << x << ", " << y);
    }
    CHECK(compared > 1000);
  }
}

TEST_CASE("directed arithmetic in doubles gives the neighbours of the true result") {
  const Precise::Scope exact_sums(2200);
  Random random(2);
  for (int trial = 0; trial < 20'000; ++trial) {
    const double a = draw(random);
    const double b = draw(random);
    const auto check = [&](std::string_view name, const auto& operation) {
      const Precise truth = operation(Precise(a), Precise(b), Toward::Nearest);
      const double below = operation(a, b, Toward::Down);
      const double above = operation(a, b, Toward::Up);
      // Near the ends of the range, the fast tier may take a step more than it needs.
      const bool may_be_loose = std::min({std::abs(a), std::abs(below)}) < 0x1p-950 ||
                                std::max(std::abs(a), std::abs(b)) == DBL_MAX;
      const bool tight =
          below == to_double(truth, Toward::Down) && above == to_double(truth, Toward::Up);
      if (below <= truth && truth <= above && (tight || may_be_loose)) return;
      FAIL(name << " of " << std::hexfloat << a << ", " << b);
    };
    check("add", [](const auto&... operands) { return add(operands...); });
    check("multiply", [](const auto&... operands) { return multiply(operands...); });
    check("divide", [](const auto&... operands) { return divide(operands...); });
  }
}

TEST_CASE("both tiers round to a format as the processor does") {
  Random random(3);
  for (int trial = 0; trial < 20'000; ++trial) {
    const double x = std::ldexp(draw(random), trial % 2 == 0 ? 0 : -130);
    if (std::abs(x) > kF32Format.max_finite) continue;
    REQUIRE(round_to(x, kF32Format, Toward::Nearest) == static_cast<float>(x));
    for (const FloatFormat& format : {kF16Format, kBF16Format, kF32Format, kF64Format}) {
      for (const Toward direction : {Toward::Down, Toward::Nearest, Toward::Up}) {
        if (round_to(Precise(x), format, direction) == round_to(x, format, direction)) continue;
        FAIL(std::hexfloat << x << " to " << format.precision << " bits");
      }
    }
  }
}

}  // namespace
}  // namespace tgauge::reference
