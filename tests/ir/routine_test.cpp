#include "ir/routine/text.h"
#include "ir/routine/verifier.h"
#include "tests/support/catch.h"

namespace tgauge::routine {
namespace {

constexpr const char* kHeading = "in x: f32[4]\nin n: i64[4]\nout y: f32[4]\n";

TEST_CASE("a loop program is printed as it is read") {
  const std::string body = GENERATE(
      "y[0] = x[0] - (x[1] - x[2]) * -2 / -(x[3] + 0.1)", "y[0] = -(3) + f32(f64(0.1))",
      "y[0] = f32(n[0] % (n[1] * 3)) + max(-inf, nan)",
      "y[0] = select(f64(1) < f64(2) and not x[0] == 1 or true, 1e-45, 2)",
      "if (x[0] < 1) == (x[1] <= 2):\n  pass\nelse:\n  var t: u64[2, 3]\n  t[0, 1] = "
      "18446744073709551615",
      "for i in range(3, -1, -2):\n  for j in range(n[i], n[0]) limit 4:\n    y[j] += x[i]");
  CHECK(to_string(parse(kHeading + body)) == kHeading + body);
}

TEST_CASE("comments, blank lines, CRLF and short forms are read") {
  const std::string heading = kHeading;
  CHECK(to_string(parse(heading + "\r\n# halve\r\nif x[0] >= 1:  # big\r\n     y[0] /= 2\r\n")) ==
        heading + "if 1 <= x[0]:\n  y[0] = y[0] / 2");
}

TEST_CASE("a mistake is named with its place and its remedy") {
  const auto [body, words] = GENERATE(table<std::string, std::string>({
      {"y[0] = sqr(x[0])", R"(line 4: unknown function "sqr"; did you mean "sqrt"?)"},
      {"y[0] = z", R"(nothing declares "z")"},
      {"y[0] = x[0] + n[0]", "+ is given f32 and i64; cast one"},
      {"y[0] = n[0]", "y holds f32, not i64; cast"},
      {"y[0.5] = 1", "is no number that i64 holds"},
      {"y[0] = 1e39", "is no number that f32 holds"},
      {"y[x[0]] = 1", "an index or a bound can't be f32"},
      {"y = 1", "one index for each of its 1 axes, not 0"},
      {"x[0] = 1", "an operand is only read"},
      {"y[0] = (1", "but the line ends"},
      {"if 0 < x[0] < 1:\n pass", "can't be chained"},
      {"if x[0]:\n pass", "compare it with a number"},
      {"else:\n pass", "follows no `if`"},
      {"for i in range(4):\ny[i] = 1", "line 5: the line before opens a block"},
      {"for i in range(4):\n\ty[i] = 1", "use spaces"},
      {"for i in range(4):", "opens a block"},
      {"for i in range(n[0]):\n pass", "add the most iterations"},
      {"for i in range(0, 4, 0):\n pass", "the step can't be 0"},
      {"for i in range(4):\n for i in range(4):\n  pass", "an outer loop has this counter"},
      {"for i in range(4):\n var t: f32\ny[0] = t", "t is used outside its block"},
      {"for i in range(4):\n pass\ny[i] = 1", "i is used outside its loop"},
      {"var exp: f32", "a word of the language"},
      {"var t: f32[0]", "is empty"},
      {"y[0] = " + std::string(40, '(') + "1", "nested 32 deep"},
      {std::string(2000, '\n'), "more than 2000 lines"},
  }));
  CHECK_THROWS_WITH(parse(kHeading + body), mentions(words));
}

TEST_CASE("a band's loops need no limit, and are known to be short") {
  const Routine band = parse(std::string(kHeading) +
                             "for i in range(1000):\n"
                             " for j in range(max(0, i - 2), min(1000, i + 3)):\n"
                             "  y[0] = 1");
  CHECK(most_work(band) >= 5'000);
  CHECK(most_work(band) <= 11'000);
}

}  // namespace
}  // namespace tgauge::routine
