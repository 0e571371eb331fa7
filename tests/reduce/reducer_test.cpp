#include "reduce/reducer.h"

#include "fuzz/generator/generator.h"
#include "ir/graph/verifier.h"
#include "ir/json/case_json.h"
#include "reduce/steps/steps.h"
#include "tests/support/catch.h"
#include "tests/support/chains.h"

namespace tgauge::testing {
namespace {

using namespace reduction;  // NOLINT(google-build-using-namespace): it is what is under test

using Fails = std::function<bool(const Case&)>;

ReduceOptions options_for(const Fails& fails) {
  return {.test = [fails](const Case& candidate, const Expectations*,
                          int) { return Trial{fails(candidate)}; },
          .contract = contract_named("portable")};
}

Fails needs(std::string_view op) {
  return [op](const Case& candidate) { return has_op(candidate, op); };
}

Case after_step(void (*step)(Search&), Case failing, const Fails& fails) {
  const ReduceOptions options = options_for(fails);
  Search search(std::move(failing), options);
  step(search);
  search.settle();
  return search.best();
}

Case sine_of(const Tensor& input) { return {single_op("Sin", {input})}; }

Tensor input_of(const Case& test_case) { return test_case.graph.input_data().at(0); }

TEST_CASE("fewer nodes count for more than fewer elements, a plainer dtype or plainer values") {
  const std::vector<Case> rising = {sine_of(f32({0})),
                                    sine_of(f32({1})),
                                    sine_of(f32({8})),
                                    sine_of(f32({0.3})),
                                    sine_of(vector_of(DType::F64, {0})),
                                    sine_of(f32({0, 0, 0, 0, 0})),
                                    chain_of({"Neg", "Neg"})};
  for (size_t i = 1; i < rising.size(); ++i) {
    INFO(i);
    CHECK(complexity_of(rising[i - 1]) < complexity_of(rising[i]));
  }
}

TEST_CASE("a long chain shrinks to the one node that fails, in fewer checks than it has nodes") {
  Names ops(200, "Neg");
  ops[77] = "Sin";
  ReduceOptions options = options_for(needs("Sin"));
  options.jobs = GENERATE(1, 3);
  const Reduction reduction = reduce(chain_of(ops), options);
  CHECK(ops_of(reduction.best) == "Sin");
  CHECK(input_of(reduction.best).size() == 1);
  CHECK(input_of(reduction.best).all_equal(0));
  CHECK(reduction.checks < 100);
}

TEST_CASE("a case stays as it is if no candidate fails") {
  const Case chain = chain_of({"Abs", "Sin", "Neg"});
  int64_t calls = 0;
  const Reduction reduction = reduce(chain, options_for([&](const Case&) { return ++calls < 0; }));
  CHECK(case_text(reduction.best) == case_text(chain));
  CHECK(calls > 0);
  CHECK(reduction.checks == calls);
}

TEST_CASE("a cancelled reduction returns the last case that it reported") {
  ReduceOptions options = options_for(needs("Sin"));
  std::vector<Case> reported;
  options.on_progress = [&](const Case& smaller) { reported.push_back(smaller); };
  options.cancelled = [&] { return !reported.empty(); };
  const Case best = reduce(chain_of({"Neg", "Abs", "Sin", "Neg", "Abs", "Neg"}), options).best;
  REQUIRE(reported.size() == 1);
  CHECK(case_text(best) == case_text(reported[0]));
  CHECK(best.graph.nodes().size() > 1);
}

TEST_CASE("with nodes_only, the data stays as it was") {
  ReduceOptions options = options_for(needs("Sin"));
  options.nodes_only = true;
  const Case best = reduce(chain_of({"Neg", "Sin", "Abs"}), options).best;
  CHECK(ops_of(best) == "Sin");
  CHECK(input_of(best) == f32({-1, -2}));
}

TEST_CASE("no candidate leaves the profile") {
  const Case failing = sine_of(vector_of(DType::F64, {1, 2}));
  ReduceOptions options = options_for([](const Case&) { return true; });
  options.swaps = Swaps::Any;
  const Case unlimited = reduce(failing, options).best;
  options.profile = {.ops = {"Sin"}, .dtypes = {DType::F64}};
  CHECK(input_of(unlimited).dtype() != DType::F64);
  const Case limited = reduce(failing, options).best;
  CHECK(ops_of(limited) == "Sin");
  CHECK(input_of(limited).dtype() == DType::F64);
}

TEST_CASE("an integer divisor never shrinks to zero") {
  const Case failing{single_op("Div", {i32({70}), i32({9})})};
  ReduceOptions options = options_for(needs("Div"));
  options.profile.dtypes = {DType::I32};  // A float may be divided by zero.
  const std::vector<Tensor> inputs = reduce(failing, options).best.graph.input_data();
  CHECK(inputs.front().all_equal(0));
  CHECK(inputs.back().all_equal(1));
}

TEST_CASE("a cut gives the next node the reference's value") {
  const Case cut = after_step(cut_nodes, chain_of({"Neg", "Sin", "Abs"}), needs("Sin"));
  CHECK(ops_of(cut) == "Sin");
  CHECK(input_of(cut) == f32({-1, -2}));
}

TEST_CASE("a bypass joins the nodes on either side") {
  const Fails needs_both = [](const Case& candidate) {
    return has_op(candidate, "Abs") && has_op(candidate, "Sin");
  };
  const Case joined = after_step(bypass_nodes, chain_of({"Abs", "Neg", "Sin"}), needs_both);
  CHECK(ops_of(joined) == "Abs Sin");
  CHECK(joined.graph.inputs().size() == 1);
}

TEST_CASE("cropping keeps the element that the failure needs") {
  const Fails needs_seven = [](const Case& candidate) {
    return std::ranges::count(input_of(candidate).reals(), 7) > 0;
  };
  const Case failing = sine_of(f32({1, 2, 3, 4, 5, 6, 7, 8}));
  CHECK(input_of(reduce(failing, options_for(needs_seven)).best).reals() == std::vector{7.0});
}

TEST_CASE("a schedule keeps the pass that the failure needs") {
  Case failing = chain_of({"Sin"});
  failing.schedule.passes = {"cse", "canonicalize", "inline", "sccp"};
  const Case simpler = after_step(simplify_schedule, failing, [](const Case& candidate) {
    return std::ranges::count(candidate.schedule.passes, "inline") > 0;
  });
  CHECK(simpler.schedule.passes == std::vector<std::string>{"inline"});
}

TEST_CASE("a composite is spelled out if the failure is in one of its primitives") {
  const Fails needs_exp = [](const Case& candidate) {
    return has_op(candidate, "Softmax") || has_op(candidate, "Exp");
  };
  CHECK(ops_of(reduce(chain_of({"Softmax"}), options_for(needs_exp)).best) == "Exp");
}

TEST_CASE("on generated cases, each step offers only valid, defined and simpler cases") {
  constexpr auto kSteps = std::to_array<void (*)(Search&)>(
      {cut_nodes, drop_outputs, bypass_nodes, shrink_loop_programs, drop_operands, free_constants,
       swap_ops, simplify_attrs, shrink_dims, drop_unit_axes, simplify_dtypes, order_operands,
       simplify_values});
  std::array<int64_t, kSteps.size()> offered{};
  for (uint64_t index = 0; index < 40; ++index) {
    const Policy policy{.profile = {.max_rank = 4},
                        .nodes = 4,
                        .loops = index % 8 == 0,
                        .tensor_sizes = {{1, 4, 24}}};
    const auto [generated, expected, mode, attempts] = generate(policy, 1, index);
    for (size_t step = 0; step < kSteps.size(); ++step) {
      INFO("case " << index << ", step " << step);
      Complexity best = complexity_of(generated);
      Random random(index);
      ReduceOptions options = options_for([&](const Case& candidate) {
        ++offered[step];
        CHECK_NOTHROW(verify(candidate.graph));
        CHECK_NOTHROW(fast_expectations(candidate.graph, policy.contract));
        CHECK(policy.profile.admits(candidate.graph));
        CHECK(complexity_of(candidate) < best);
        return random.below(3) == 0;
      });
      options.profile = policy.profile;
      options.swaps = Swaps::Any;
      options.frees_constants = true;
      options.on_progress = [&](const Case& smaller) { best = complexity_of(smaller); };
      Search search(generated, options);
      kSteps[step](search);
    }
  }
  for (size_t step = 0; step < kSteps.size(); ++step) {
    INFO("step " << step);
    CHECK(offered[step] > 0);
  }
}

}  // namespace
}  // namespace tgauge::testing
