#include "lowering/schedule/dependence.h"

#include <random>

#include "tests/support/catch.h"

namespace tgauge::testing {
namespace {

using namespace loops;

bool is_in_order(Order order, int64_t a, int64_t b) {
  return order == Order::Same ? a == b : a != b && (a < b) == (order == Order::Earlier);
}

TEST_CASE("dependences are those that trying every pair of iterations finds") {
  std::mt19937 random(GENERATE(1, 2));
  const auto between = [&](int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random() % (most - least + 1));
  };
  Program program;
  const BufferId buffer = program.allocate("a", {DType::F32, {100}}, {1});
  int meetings = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const For rows{{buffer, "i"}, between(1, 4)};
    const For columns{{buffer, "j"}, between(1, 4)};
    const auto draw = [&] { return Ints{between(-3, 3), between(-3, 3), between(0, 4)}; };
    const Ints f = draw();
    const Ints g = between(0, 2) == 0 ? f : draw();
    const auto element = [&](const Ints& k) {
      return Element{buffer, {counter(rows.id) * k[0] + counter(columns.id) * k[1] + k[2]}};
    };
    const Orders orders = {static_cast<Order>(between(0, 2)), static_cast<Order>(between(0, 2))};

    bool meets = false;
    const Shape pairs = {rows.extent, columns.extent, rows.extent, columns.extent};
    for (int64_t pair = 0; pair < element_count(pairs); ++pair) {
      const Ints at = coordinates_of(pair, pairs);
      meets = meets ||
              (is_in_order(orders[0], at[0], at[2]) && is_in_order(orders[1], at[1], at[3]) &&
               (f[0] * at[0]) + (f[1] * at[1]) + f[2] == (g[0] * at[2]) + (g[1] * at[3]) + g[2]);
    }
    meetings += meets ? 1 : 0;

    const Element first = element(f);
    const Element second = element(g);
    const Access a{&first, nullptr, {&rows, &columns}};
    const Access b{&second, nullptr, {&rows, &columns}};
    INFO(list_text(f) << list_text(g) << list_text(pairs));
    REQUIRE(may_meet(program, a, b, orders, Rigour::Exact) == meets);
    REQUIRE((may_meet(program, a, b, orders, Rigour::Quick) || !meets));
  }
  CHECK(meetings > 100);
}

TEST_CASE("an indirect index may meet anything") {
  Program program;
  const BufferId buffer = program.allocate("a", {DType::I64, {4}}, {1});
  const For loop{{buffer, "i"}, 4};
  const Element indirect{buffer, {program.load(buffer, {counter(loop.id)})}};
  const Access access{&indirect, nullptr, {&loop}};
  CHECK(may_meet(program, access, access, {Order::Earlier}, Rigour::Exact));
}

}  // namespace
}  // namespace tgauge::testing
