#include <fmt/core.h>
#include "reference/undefined.h"
#include "tests/reference/support.h"

namespace tgauge::testing {
namespace {

Graph loops(const Tensor& x, std::string_view result, std::string_view body) {
  const std::string text =
      fmt::format("in x: {}\nout y: {}\n{}", to_string(x.type()), result, body);
  return single_op("Loops", {x}, {{"program", text}});
}

TEST_CASE("statements run in order, and see what earlier ones wrote") {
  const Tensor x = i32({1, 2, 3, 4});
  const auto [body, answer] = GENERATE(table<std::string, std::string>({
      {"y[0] = x[0]\nfor i in range(1, 4):\n y[i] = y[i - 1] + x[i]", "1; 3; 6; 10"},
      {"for i in range(3, 0, -1):\n y[i - 1] = y[i] * 2 + x[i]", "24; 11; 4; 0"},
      {"for i in range(4):\n for j in range(i, 4, 2):\n  y[i] += x[j]", "4; 6; 3; 4"},
      {"for i in range(4):\n var t: i32\n t += x[i]\n y[i] = t", "1; 2; 3; 4"},
      {"for i in range(4):\n y[x[i] % 2] += x[i]", "6; 4; 0; 0"},
      {"y[0] = -7 / 2\ny[1] = -7 % 2\ny[2] = 2147483647 + x[0]", "-3; 1; -2147483648; 0"},
      {"y[0] = 2\nfor i in range(y[0]) limit 9:\n y[0] += 1", "4; 0; 0; 0"},
      {"if y[0] == 0:\n y[0] = 1\n y[1] = 1\nelse:\n y[2] = 1", "1; 1; 0; 0"},
  }));
  INFO(body);
  CHECK(permitted(loops(x, "i32[4]", body), strict()) == answer);
}

TEST_CASE("what is undefined is named with its statement") {
  const auto [body, words] = GENERATE(table<std::string, std::string>({
      {"y = x[x[1]]", R"(in "y = x[i64(x[1])]", an index is 2, outside 0 to 1)"},
      {"y = x[-1]", "an index is -1"},
      {"y = select(false, x[2], 0)", "an index is 2"},
      {"for i in range(x[1]) limit 1:\n pass", "going from 0 to 2 passes the limit"},
      {"y = 1 / y", "zero"},
  }));
  CHECK_THROWS_WITH(expected(loops(i32({1, 2}), "i32", body), strict()), mentions(words));
}

TEST_CASE("only the updates of a sum may come in any order") {
  const Tensor x = f32({1, 0x1p-24, 0x1p-24});
  const Contract reordering = strict_with({Term::ReductionOrder});
  check_needs(Term::ReductionOrder, loops(x, "f32", "for i in range(3):\n y += x[i]"),
              {1 + 0x1p-23}, reordering);
  CHECK(permitted(loops(x, "f32", "for i in range(3):\n y = y + x[i]"), reordering) == "1");
}

TEST_CASE("a branch that hinges on a rounding may go either way") {
  const Graph graph =
      loops(f32({1, 0x1p-30}), "i32[3]",
            "y[2] = 7\nif x[0] + x[1] > 1:\n y[0] = 1\n y[1] = 5\nelse:\n y[1] = 4");
  CHECK(permitted(graph, strict()) == "0; 4; 7");
  CHECK(permitted(graph, portable()) == "[0, 1]; [4, 5]; 7");
}

TEST_CASE("an index that hinges on a rounding leaves the case undecided") {
  try {
    expected(loops(f32({1, -0x1p-30}), "f32", "y = x[i64(x[0] + x[1])]"), portable());
    FAIL("it has a result");
  } catch (const Undefined& undefined) {
    CHECK_FALSE(undefined.certain);
  }
}

}  // namespace
}  // namespace tgauge::testing
