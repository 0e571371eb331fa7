#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "ir/graph/builder.h"
#include "tests/lowering/support.h"
#include "tests/support/catch.h"

namespace tgauge::testing {
namespace {

constexpr int64_t kDim = 40;

/// An element of y, whose two indices are affine in the counters i, j and k.
struct Place {
  std::array<std::array<int64_t, 4>, 2> forms;

  Ints at(const Ints& point) const {
    Ints indices;
    indices.reserve(forms.size());
    for (const auto& f : forms)
      indices.push_back((f[0] * point[0]) + (f[1] * point[1]) + (f[2] * point[2]) + f[3]);
    return indices;
  }

  std::string text(char last) const {
    std::vector<std::string> indices;
    indices.reserve(forms.size());
    for (const auto& f : forms)
      indices.push_back(
          fmt::format("{} * i + {} * j + {} * {} + {}", f[0], f[1], f[2], last, f[3]));
    return "y[" + join(indices) + "]";
  }

  bool moves_from(size_t loop) const {
    return std::ranges::any_of(forms, [&](const auto& f) {
      return std::any_of(f.begin() + loop, f.begin() + 3, [](int64_t x) { return x != 0; });
    });
  }
};

struct Statement {
  Place written;
  Place read;
  bool adds;
};

/// One access of one run of one statement.
struct Touch {
  Ints point;
  int64_t statement;
  const Place* place;
  bool writes;
  bool adds;
};

using Clock = std::function<Ints(const Touch&)>;

/// Two statements in three loops. With `is_split`, each has an innermost loop of its own.
struct Nest {
  Shape extents;
  std::array<Statement, 2> statements;
  bool is_split = false;
  /// j only goes up to i.
  bool is_triangular = false;

  Graph graph() const {
    std::string text = fmt::format(
        "in x: i64\nout y: i64[{0}, {0}]\nfor i in range({1}):\n for j in range({2}):\n", kDim,
        extents[0], is_triangular ? "i + 1" : std::to_string(extents[1]));
    for (size_t s = 0; s < statements.size(); ++s) {
      const char last = is_split && s == 1 ? 'l' : 'k';
      if (s == 0 || is_split) text += fmt::format("  for {} in range({}):\n", last, extents[2]);
      const auto& [written, read, adds] = statements[s];
      text +=
          fmt::format("   {} {} {} + x\n", written.text(last), adds ? "+=" : "=", read.text(last));
    }
    return single_op("Loops", {Tensor::scalar(DType::I64, 1)}, {{"program", text}});
  }

  /// Whether `holds` for some two touches of one element, of which at least one writes.
  bool has_conflict(const std::function<bool(const Touch&, const Touch&)>& holds) const {
    std::map<Ints, std::vector<Touch>> touches;
    for (int64_t iteration = 0; iteration < element_count(extents); ++iteration) {
      const Ints point = coordinates_of(iteration, extents);
      for (int64_t s = 0; s < 2 && (!is_triangular || point[1] <= point[0]); ++s) {
        const auto& [written, read, adds] = statements[s];
        touches[read.at(point)].push_back({point, s, &read, false, false});
        touches[written.at(point)].push_back({point, s, &written, true, adds});
      }
    }
    for (const auto& [element, all] : touches) {
      for (const Touch& a : all) {
        if (std::ranges::any_of(
                all, [&](const Touch& b) { return (a.writes || b.writes) && holds(a, b); }))
          return true;
      }
    }
    return false;
  }

  bool keeps_order(const Clock& after) const {
    const auto before = [&](const Touch& t) {
      const Ints& p = t.point;
      return is_split ? Ints{p[0], p[1], t.statement, p[2]} : Ints{p[0], p[1], p[2], t.statement};
    };
    return !has_conflict([&](const Touch& a, const Touch& b) {
      return !(a.adds && b.adds) && before(a) < before(b) && after(a) > after(b);
    });
  }

  /// Lanes, unlike threads, may add to one total.
  bool is_independent(size_t loop, bool as_lanes) const {
    const auto is_total = [&](const Touch& t) { return t.adds && !t.place->moves_from(loop); };
    return !has_conflict([&](const Touch& a, const Touch& b) {
      return std::equal(a.point.begin(), a.point.begin() + static_cast<ptrdiff_t>(loop),
                        b.point.begin()) &&
             a.point[loop] != b.point[loop] && !(as_lanes && is_total(a) && is_total(b));
    });
  }
};

Nest draw_nest(std::mt19937& random) {
  const auto between = [&](int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random() % (most - least + 1));
  };
  Place usual{};
  for (auto& form : usual.forms) form = {between(-1, 2), between(-1, 1), between(-1, 2), kDim / 2};
  // Mostly near one place, as in a stencil.
  const auto place = [&] {
    Place own = usual;
    for (auto& form : own.forms) {
      form[3] += between(0, 1) * between(-2, 2);
      if (between(0, 7) == 0) form[between(0, 2)] = between(-1, 1);
    }
    return own;
  };
  const auto statement = [&] { return Statement{place(), place(), between(0, 2) == 0}; };
  Nest nest{{4, between(1, 2) * 2, between(2, 3)}, {statement(), statement()}};
  nest.is_triangular = between(0, 4) == 0;
  if (nest.is_triangular) nest.extents[1] = nest.extents[0];
  return nest;
}

TEST_CASE("each step is refused just when trying all pairs of accesses finds it illegal") {
  using enum StepKind;
  const std::vector<std::string> names = {"i", "j", "k"};
  std::mt19937 random(GENERATE(1, 2));
  std::map<StepKind, std::array<int, 2>> answers;
  for (int trial = 0; trial < 150; ++trial) {
    Nest nest = draw_nest(random);
    const auto check = [&](Step step, bool is_legal) {
      step.at = "v0";
      const Lowered made = lowered(nest.graph(), {step}, "cpu", Stage::Vectorised);
      INFO(to_string(step) << "\n" << made.text << made.refusal);
      // A condition is taken to hold, which may refuse what is legal.
      if (made.refusal.empty() || !nest.is_triangular) REQUIRE(made.refusal.empty() == is_legal);
      ++answers[step.kind][made.refusal.empty() ? 1 : 0];
    };

    for (Ints order = {0, 1, 2}; std::ranges::next_permutation(order).found;) {
      check({Reorder, "", {names[order[0]], names[order[1]], names[order[2]]}},
            nest.keeps_order([&](const Touch& t) {
              return Ints{t.point[order[0]], t.point[order[1]], t.point[order[2]], t.statement};
            }));
    }
    check({Tile, "", {"i", "j"}, {2, 2}}, nest.keeps_order([](const Touch& t) {
      return Ints{t.point[0] / 2, t.point[1] / 2, t.point[0], t.point[1], t.point[2], t.statement};
    }));
    for (size_t loop = 0; loop < names.size(); ++loop) {
      check({Parallel, "", {names[loop]}}, nest.is_independent(loop, false));
      check({Vectorise, "", {names[loop]}, {4}}, nest.is_independent(loop, true));
    }
    check({Fission, "", {"k"}}, nest.keeps_order([](const Touch& t) {
      return Ints{t.point[0], t.point[1], t.statement, t.point[2]};
    }));

    nest.is_split = true;
    check({Fuse, "", {"k"}}, nest.keeps_order([](const Touch& t) {
      return Ints{t.point[0], t.point[1], t.point[2], t.statement};
    }));
    check({Fission, "", {"j"}}, nest.keeps_order([](const Touch& t) {
      return Ints{t.point[0], t.statement, t.point[1], t.point[2]};
    }));
  }
  for (const auto& [kind, counts] : answers) {
    INFO(to_string(kind));
    CHECK(std::ranges::min(counts) >= 5);
  }
}

}  // namespace
}  // namespace tgauge::testing
