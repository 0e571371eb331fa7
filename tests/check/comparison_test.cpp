#include "check/comparison.h"

#include <cmath>
#include <limits>
#include <numbers>

#include "check/estimation.h"
#include "ir/base/error.h"
#include "ir/case/forms.h"
#include "tests/check/programs.h"
#include "tests/support/catch.h"

namespace tgauge::testing {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Outcome compared(const Graph& graph, const Answer& answer, std::string_view contract = "strict") {
  return compare(graph, expectations_for(graph, contract_named(contract)), answer);
}

/// The message, if the answer is `divergent`.
std::optional<std::string> diverges(const Graph& graph, const Answer& answer,
                                    const Answer& baseline) {
  const Contract& contract = contract_named("cpu");
  const Outcome outcome = estimated({}, graph, contract, expectations_for(graph, contract), answer,
                                    {.baseline = &baseline});
  return outcome.verdict == Verdict::Divergent ? std::optional(outcome.message) : std::nullopt;
}

/// The outputs are -x and x * x, for x = [1, 3].
Graph two_outputs() {
  Builder builder;
  const Wire x(builder, builder.input(f32({1, 3})));
  const ValueIds outputs = {(-x).id(), (x * x).id()};
  return std::move(builder).finish(outputs);
}

TEST_CASE("the right answer passes with every element decided") {
  const Outcome outcome = compared(doubling(), doubled());
  CHECK(outcome.verdict == Verdict::Pass);
  CHECK(outcome.elements == 4);
  CHECK(outcome.decided() == 1);
  CHECK_FALSE(outcome.wrong);
}

TEST_CASE("a mismatch gives the first wrong element and counts the rest") {
  const Outcome outcome = compared(doubling(), doubled({2, 4, 7, 9}));
  CHECK(outcome.verdict == Verdict::Mismatch);
  CHECK_THAT(outcome.message, mentions("[1, 0] is 7, but the contract permits only 6"));
  REQUIRE(outcome.wrong);
  CHECK(outcome.wrong->index == Ints{1, 0});
  CHECK(outcome.wrong->exact == "6");
  CHECK(outcome.wrong->wrong == 2);
  CHECK(outcome.wrong->total == 4);
  CHECK_FALSE(outcome.special_values);
}

TEST_CASE("no tolerance hides one ulp or a NaN") {
  const double wrong = GENERATE(std::nextafter(8.0F, 9.0F), std::nanf(""));
  CHECK(compared(doubling(), doubled({2, 4, 6, wrong}), "portable").verdict == Verdict::Mismatch);
}

TEST_CASE("an answer of the wrong count, shape or dtype is a mismatch of types") {
  const auto complaint = [](const Answer& answer) {
    const Outcome outcome = compared(doubling(), answer);
    CHECK(outcome.symptom() == "mismatch of types");
    return outcome.message;
  };
  CHECK_THAT(complaint({}), mentions("has 0 outputs, but the graph has 1"));
  CHECK_THAT(complaint({f32({2, 4, 6, 8})}), mentions("is f32[4], but should be f32[2,2]"));
  CHECK_THAT(complaint({tensor(DType::F64, {2, 2}, {2, 4, 6, 8})}), mentions("is f64[2,2]"));
}

TEST_CASE("an empty output of the right shape passes") {
  const Outcome outcome = compared(single_op("Neg", {f32({})}), {f32({})});
  CHECK(outcome.verdict == Verdict::Pass);
  CHECK(outcome.decided() == 1);
}

TEST_CASE("a wide enclosure decides nothing, but a value outside it is still wrong") {
  CHECK(compared(cancellation({kBig}), {f32({1})}, "cpu").verdict == Verdict::Undecided);
  CHECK(compared(cancellation({kBig}), {f32({1e6})}, "cpu").verdict == Verdict::Mismatch);
  const Outcome half = compared(cancellation({kBig, 2}), {f32({0, 1})}, "cpu");
  CHECK(half.verdict == Verdict::Pass);
  CHECK(half.decided() == 0.5);
}

TEST_CASE("a mismatch says when special values lead to it") {
  const Outcome outcome = compared(single_op("Neg", {f32({kInfinity})}), {f32({kInfinity})});
  CHECK(outcome.verdict == Verdict::Mismatch);
  CHECK(outcome.special_values);
}

TEST_CASE("a small f64 graph is judged to the last bit") {
  const Graph third = single_op("Div", {vector_of(DType::F64, {1}), vector_of(DType::F64, {3})});
  CHECK(compared(third, {vector_of(DType::F64, {1.0 / 3})}).verdict == Verdict::Pass);
  CHECK(compared(third, {vector_of(DType::F64, {std::nextafter(1.0 / 3, 1.0)})}).verdict ==
        Verdict::Mismatch);
}

TEST_CASE("a mismatch in a later output is confirmed in that output") {
  const Graph graph = two_outputs();
  const Answer answer = {f32({-1, -3}), f32({1, 6})};
  const Outcome outcome = confirm(graph, contract_named("strict"), answer, compared(graph, answer));
  CHECK(outcome.verdict == Verdict::Mismatch);
  REQUIRE(outcome.wrong);
  CHECK(outcome.wrong->output == 1);
  CHECK(outcome.wrong->index == Ints{1});
  CHECK(outcome.wrong->permitted == "9");
}

TEST_CASE("a mismatch that arbitrary precision doesn't bear out is our own failure") {
  const Outcome claimed = compared(doubling(), doubled({2, 4, 6, 9}));
  CHECK_THROWS_AS(confirm(doubling(), contract_named("strict"), doubled(), claimed), InternalError);
}

TEST_CASE("a mismatch of types needs no confirming") {
  const Outcome claimed = compared(doubling(), {});
  CHECK(confirm(doubling(), contract_named("strict"), {}, claimed).message == claimed.message);
}

TEST_CASE("two answers diverge only where they are further apart than rounding takes them") {
  const Graph graph = cancellation({2, kBig});
  CHECK_THAT(diverges(graph, {f32({1, 5000})}, {f32({1, 1})}).value_or(""),
             mentions("[1] is 5000, and 1 on the baseline"));
  CHECK_FALSE(diverges(graph, {f32({1, 5000})}, {f32({1, 5000})}));
  CHECK_FALSE(diverges(graph, {f32({1, 0})}, {f32({1, 1})}));
}

TEST_CASE("a wrong baseline is nothing to diverge from") {
  const Graph graph = cancellation({2, kBig});
  CHECK_FALSE(diverges(graph, {f32({1, 0})}, {f32({5, 0})}));
  CHECK_FALSE(diverges(graph, {f32({1, 0})}, {f32({1, 1e6})}));
  CHECK_FALSE(diverges(graph, {f32({1, 0})}, {f32({1})}));
}

TEST_CASE("an answer needs only the terms without which it would be wrong") {
  const Contract& portable = contract_named("portable");
  const auto needed_terms = [&](const Graph& graph, const Answer& answer) {
    return terms_of(least_contract(graph, portable, answer));
  };
  CHECK(needed_terms(cancellation({kBig}), {f32({0})}).empty());
  // Reassociation would explain it too, but is the later term.
  CHECK(needed_terms(cancellation({kBig}), {f32({1})}) == std::vector{Term::ExcessPrecision});
  const float near_e = std::nextafter(std::nextafter(std::numbers::e_v<float>, 3.0F), 3.0F);
  CHECK(needed_terms(single_op("Exp", {f32({1})}), {f32({near_e})}) ==
        std::vector{Term::FunctionError});
}

TEST_CASE("an answer needs only the forms without which it would be wrong") {
  const Graph graph = single_op("Softplus", {f32({100})});
  const Contract least = least_contract(graph, contract_named("portable"), {f32({INFINITY})});
  CHECK(forms_of(least) == std::vector{Form::TextbookSoftplus});
}

}  // namespace
}  // namespace tgauge::testing
