#include "ir/base/error.h"
#include "ir/graph/builder.h"
#include "tests/support/catch.h"
#include "tests/support/targets.h"

namespace tgauge::testing {
namespace {

Case negation() { return {single_op("Neg", {i32({5})})}; }

TEST_CASE("targets are found by name") {
  for (const char* name : {"loops", "cpu", "cpu:O0", "cpu:O3"})
    CHECK(make_compiler({name})->capabilities().default_contract == contract_named("cpu"));
  CHECK(make_compiler({"recorded"})->capabilities().default_contract == contract_named("portable"));
  CHECK_THROWS_WITH(make_compiler({"loop"}), mentions("did you mean \"loops\""));
  CHECK_THROWS_WITH(make_compiler({"cpu", "nothing"}), mentions("unknown fault"));
  CHECK_THROWS_WITH(make_compiler({"cpu", "wrong-swizzle"}), mentions("would ignore"));
  CHECK_THROWS_WITH(make_compiler({"recorded", "div-by-shift"}), mentions("drop --fault"));
}

TEST_CASE("the built-in compiler declares its parts and stages when it starts") {
  const auto loops = make_compiler({"loops"});
  const auto cpu = make_compiler({"cpu"});
  CHECK_FALSE(loops->capabilities().can_time);
  CHECK(cpu->capabilities().can_time);
  CHECK(cpu->capabilities().takes_steps == Processor::Cpu);
  CHECK(cpu->capabilities().identity().has_value());
  const std::vector<StageParts>& stages = cpu->capabilities().stages;
  CHECK(stages.front().parts.empty());
  CHECK(stages.front().is_forward_only);
  CHECK(stages.back().stage == "llvm-opt");
  CHECK(stages.back().parts == cpu->capabilities().optional_parts);
  CHECK_FALSE(stages.back().is_forward_only);
}

TEST_CASE("one executable serves several runs") {
  const auto compiler = make_compiler({GENERATE("loops", "cpu")});
  const Compilation compiled = compiler->compile(negation(), {contract_named("cpu")});
  CHECK(text_of(compiled.executable->run({{i32({1})}})) == "i32[1] -1");
  CHECK(text_of(compiler->answer({single_op("Abs", {i32({-3})})})) == "i32[1] 3");
  CHECK(text_of(compiled.executable->run({{i32({2})}})) == "i32[1] -2");
}

TEST_CASE("the recorded target replays each run's outputs") {
  const auto compiler = make_compiler({"recorded"});
  Case test_case = negation();
  CHECK_THROWS_AS(compiler->answer(test_case), InputError);
  test_case.recorded = {i32({42})};
  CHECK(text_of(compiler->answer(test_case)) == "i32[1] 42");
  const Compilation compiled = compiler->compile(test_case, {contract_named("portable")});
  CHECK(text_of(compiled.executable->run({{i32({5})}, std::vector{i32({43})}})) == "i32[1] 43");
}

TEST_CASE("another run of a case keeps the id of every value") {
  Builder builder;
  builder.constant(i32({9}));
  const ValueId input = builder.input(i32({5}), "x");
  const Case original{std::move(builder).finish({input})};
  const Case other = original.with_run({{i32({6})}});
  CHECK(other.graph.inputs() == original.graph.inputs());
  CHECK(other.graph.data(input) == i32({6}));
}

#if !__has_feature(address_sanitizer)
TEST_CASE("a case that passes the memory limit is unsupported") {
  const auto compiler =
      make_compiler({.name = GENERATE("loops", "cpu"), .memory_bytes = 256 << 20});
  const Case huge{single_op("Expand", {f32({1})}, {{"shape", Ints{1 << 27}}})};
  CHECK_THAT(text_of(compiler->answer(huge)), mentions("unsupported: the case needs more memory"));
  CHECK(text_of(compiler->answer(negation())) == "i32[1] -5");
}
#endif

}  // namespace
}  // namespace tgauge::testing
