#include <cmath>

#include "ir/base/error.h"
#include "ir/case/forms.h"
#include "ir/json/case_json.h"
#include "ir/json/contract_json.h"
#include "ir/json/profile_json.h"
#include "tests/support/cases.h"
#include "tests/support/catch.h"

namespace tgauge::testing {
namespace {

constexpr std::string_view kClean = R"({
  "format": 1,
  "inputs": [
    {"name": "x", "dtype": "f32", "shape": [2, 2], "values": [1, -0.5, 0, 3]}
  ],
  "constants": [],
  "nodes": [
    {"op": "Neg", "in": ["x"], "out": ["d"]},
    {"op": "ReduceSum", "in": ["d"], "out": ["y"], "attrs": {"axes": [1], "keepdims": 0}}
  ],
  "outputs": ["y"]
}
)";

std::string edited(std::string_view from, std::string_view to, std::string_view base = kClean) {
  std::string text(base);
  REQUIRE(text.find(from) != std::string::npos);
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string with_key(std::string_view member) {
  return edited(R"("format": 1)", fmt::format(R"("format": 1, {})", member));
}

Case holding(const Tensor& tensor) { return {.graph = single_op("Identity", {tensor})}; }

Tensor after_round_trip(const Tensor& tensor) {
  return parse_case(case_text(holding(tensor))).graph.input_data().front();
}

Tensor counting(int64_t size) { return Tensor::from_ints(count_up(0, size)); }

/// Reads a contract or a profile from `text`, by way of a file.
template <class Load>
auto loaded(Load load, std::string_view text) {
  const ScratchFolder folder;
  write_file(folder.path() / "file.json", text);
  return load(folder.path() / "file.json");
}

TEST_CASE("the extreme values of every dtype survive a case file") {
  for (const DType dtype : kFloats.members()) {
    const FloatFormat& format = float_format(dtype);
    const Tensor values = vector_of(dtype, {0.0, -0.0, 0.1, 1.0 / 3, NAN, INFINITY, -INFINITY,
                                            format.min_subnormal, -format.max_finite});
    CHECK(after_round_trip(values) == values);
  }
  for (const DType dtype : (kIntegers | kBool).members()) {
    const std::vector<Wide> ends = {lowest(dtype), highest(dtype), highest(dtype) - 1, 0};
    const Tensor values = Tensor::from_integers({dtype, {2, 2}}, ends);
    CHECK(after_round_trip(values) == values);
  }
  for (const Shape& shape : {Shape{}, Shape{2, 0}}) {
    const Tensor values = Tensor::filled({DType::F32, shape}, 1);
    CHECK(after_round_trip(values) == values);
  }
}

TEST_CASE("large tensors are written compactly") {
  const Tensor uniform = Tensor::filled({DType::F16, {2000}}, -0.0);
  CHECK_THAT(case_text(holding(uniform)), mentions(R"("fill": -0.0)"));
  CHECK(after_round_trip(uniform) == uniform);
  CHECK_THAT(case_text(holding(counting(2000))), mentions(R"("base64")"));
  CHECK(after_round_trip(counting(2000)) == counting(2000));

  const ScratchFolder folder;
  const fs::path path = folder.path() / "big.json";
  const Tensor big = counting(1'100'000);
  write_case_file(holding(big), path);
  CHECK(fs::file_size(path) < 1000);
  CHECK(read_case_file(path).graph.input_data().front() == big);
  fs::resize_file(folder.path() / "big.json.data", 100);
  CHECK_THROWS_WITH(read_case_file(path), mentions("truncated"));
}

TEST_CASE("a data file must lie in the case's folder") {
  const ScratchFolder root;
  const fs::path folder = root.path() / "case";
  write_file(root.path() / "outside", std::string(16, '\0'));
  fs::create_directory(folder);
  fs::create_symlink(root.path() / "outside", folder / "link");
  for (const fs::path& name : {fs::path("../outside"), root.path() / "outside", fs::path("link")}) {
    const std::string text =
        edited(R"("values": [1, -0.5, 0, 3])", fmt::format(R"("file": "{}")", name.string()));
    CHECK_THROWS_WITH(parse_case(text, folder), mentions("outside the folder"));
  }
}

TEST_CASE("the optional keys survive a case file") {
  Case test_case = parse_case(kClean);
  test_case.schedule.opt_level = 2;
  test_case.schedule.steps = {
      {StepKind::Tile, "a \"b\"", {"i0", "r0"}, {2, 3}, true},
      {.kind = StepKind::Promote, .at = "y", .loops = {"i0o"}, .value = "x"}};
  test_case.schedule.passes = {"cse", "affine-loop-tile{tile-size=2}"};
  test_case.contract = contract_named("portable");
  test_case.opset = 13;
  test_case.recorded = {f32({-0.5, -3})};
  test_case.origin = Origin{UINT64_MAX, 7, "0.1.0", "cpu"};
  test_case.metadata = R"({"ticket": [1, "a"]})";

  const Case read = parse_case(case_text(test_case));
  CHECK(read.schedule == test_case.schedule);
  CHECK(read.contract == test_case.contract);
  CHECK(read.opset == test_case.opset);
  CHECK(read.recorded == test_case.recorded);
  CHECK(read.origin == test_case.origin);
  CHECK(read.metadata == test_case.metadata);
}

TEST_CASE("a hand-written case reads like a clean one") {
  const std::string first = R"({"op": "Neg", "in": ["x"], "out": ["d"]})";
  const std::vector<std::string> spellings = {
      std::string(kClean),
      "\xEF\xBB\xBF" + std::string(kClean),
      "// a comment\n" + std::string(kClean),
      edited("\n", "\r\n"),
      edited("ReduceSum", "reducesum"),
      edited("f32", "Float32"),
      edited("[1, -0.5, 0, 3]", "[[1, -0.5], [0, 3e0]]"),
      edited(R"("keepdims": 0)", R"("keepdims": false)"),
      edited("0}}", "0}}, " + first, edited(first + ",", "")),
  };
  for (const std::string& text : spellings) CHECK(case_text(parse_case(text)) == kClean);
}

TEST_CASE("a mistake in a case is named, with its place") {
  const std::string huge = R"({"name": "c", "dtype": "f64", "shape": [65536, 65536], "fill": 0})";
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {std::string(kClean.substr(0, 100)), "not valid JSON"},
      {edited(R"("attrs")", R"("atrs")"), R"(did you mean "attrs")"},
      {edited(R"("outputs")", R"("output")"), R"("output")"},
      {edited(R"("in": ["x"])", R"("in": ["y"])"), "cycle"},
      {edited(R"("in": ["x"])", R"("in": ["z"])"), R"(nodes[0] (Neg): nothing defines "z")"},
      {edited(R"("out": ["y"])", R"("out": ["d"])"), "defined twice"},
      {edited(R"("in": ["x"])", R"("in": "x")"), "nodes[0].in: expected a list"},
      {edited("0, 3]", "0]"), "needs 4 values"},
      {edited("0, 3]", "0, 1e39]"), "past the range of f32"},
      {edited("f32", "i32"), "-0.5 is not a value of i32"},
      {edited("[1, -0.5, 0, 3]", "[[1, -0.5, 0], [3]]"), "nested lists"},
      {edited(R"("format": 1)", R"("format": 3)"), "format"},
      {edited(R"("constants": [])", R"("constants": [)" + huge + "]"), "above the limit"},
      {with_key(R"("format": 1)"), "appears twice"},
      {with_key(R"("metadata": )" + std::string(100'000, '[')), "nested deeper"},
      {edited("Neg", "Sign", with_key(R"("opset": 8)")), "needs opset 9"},
  };
  for (const auto& [text, complaint] : mistakes) {
    INFO(complaint);
    CHECK_THROWS_AS(parse_case(text), InputError);
    CHECK_THROWS_WITH(parse_case(text), mentions(complaint));
  }
}

TEST_CASE("a small file can't ask for endless work") {
  CHECK_THROWS_WITH(parse_case(R"({"format": 1,
    "inputs": [{"name": "x", "dtype": "f32", "shape": [], "values": [1]}],
    "nodes": [{"op": "Expand", "in": ["x"], "out": ["m"], "attrs": {"shape": [16384, 16384]}},
              {"op": "MatMul", "in": ["m", "m"], "out": ["y"]}],
    "outputs": ["y"]})"),
                    mentions("operations, above the limit"));
}

TEST_CASE("built-in contracts are found by name, and written in full") {
  CHECK(contract_named("portable").name == "portable@2");
  CHECK_THROWS_WITH(contract_named("portable@9"), mentions("portable@1"));
  CHECK_FALSE(contract_named("strict").may_flush());
  CHECK(contract_named("cpu").accumulator(DType::F16) == DType::F32);
  CHECK(contract_named("cpu").without(Term::ReductionOrder).accumulator(DType::F16) == DType::F16);
  for (const BuiltinContract& builtin : builtin_contracts()) {
    Case test_case = parse_case(kClean);
    test_case.contract = builtin.contract;
    CHECK(parse_case(case_text(test_case)).contract == builtin.contract);
  }
}

TEST_CASE("a contract of format 1 has the forms of that format, and a later one those it names") {
  const Contract first = loaded(load_contract, R"({"terms": {"composite-forms": true}})");
  CHECK(first.allows(Form::IdleReduction));
  CHECK(first.allows(Form::ForgetfulExtremes));
  CHECK_FALSE(first.allows(Form::NarrowDequantise));
  CHECK_FALSE(first.allows(Form::ConstantPowers));

  const Contract second =
      loaded(load_contract, R"({"format": 2, "forms": {"running-mean": true}})");
  CHECK(forms_of(second) == std::vector{Form::RunningMean});
  CHECK(terms_of(second) == std::vector{Term::CompositeForms});
  CHECK_FALSE(loaded(load_contract, R"({"extends": "portable", "terms": {"identities": false}})")
                  .allows(Form::ConstantPowers));
  CHECK_THROWS_WITH(loaded(load_contract, R"({"format": 2, "terms": {"identities": true}})"),
                    mentions("tgauge list forms"));
  CHECK_THROWS_WITH(loaded(load_contract, R"({"format": 2, "forms": {"runing-mean": true}})"),
                    mentions("running-mean"));
}

TEST_CASE("a contract file changes what it names, and can't pass for a built-in one") {
  const Contract contract = loaded(load_contract, R"({
    "name": "strict@2", "extends": "strict",
    "terms": {"reassociation": true,
              "function-error": {"*": {"f32": {"ulps": 9}}, "Exp": {"*": {"ulps": 2}}}}})");
  CHECK(contract.name == "strict@2 (modified)");
  CHECK(contract.allows(Term::Reassociation));
  CHECK(contract.error(Function::Exp, DType::F32).ulps == 2);
  CHECK(contract.error(Function::Log, DType::F32).ulps == 9);
  CHECK(contract.error(Function::Log, DType::F64).ulps == 1);
  CHECK_THROWS_WITH(loaded(load_contract, R"({"terms": {"reasociation": true}})"),
                    mentions(R"(did you mean "reassociation")"));
}

TEST_CASE("a profile limits ops, dtypes, ranks, attributes and the opset") {
  const Profile profile = loaded(load_profile, R"({
    "ops": ["relu", "Gelu", "Gather", "Tile", "Abs"], "exclude_ops": ["Abs"], "dtypes": ["f32"],
    "opset": 13, "max_rank": 1, "attrs": {"Tile": {"repeats": [1, 2]}}})");
  const Tensor x = f32({1});
  CHECK(profile.admits(single_op("Relu", {x})));
  CHECK(profile.admits(single_op("Gather", {x, i32({0})})));
  CHECK(profile.admits(single_op("Tile", {x}, {{"repeats", Ints{2}}})));
  CHECK_FALSE(profile.admits(single_op("Tile", {x}, {{"repeats", Ints{3}}})));
  for (const char* op : {"Neg", "Abs", "Gelu"}) CHECK_FALSE(profile.admits(single_op(op, {x})));
  CHECK_FALSE(profile.admits(single_op("Relu", {vector_of(DType::F64, {1})})));
  CHECK_FALSE(profile.admits(single_op("Relu", {x.reshaped({1, 1})})));
  CHECK_THROWS_WITH(loaded(load_profile, R"({"attrs": {"Tile": {"repeat": [1]}}})"),
                    mentions(R"(did you mean "repeats")"));
}

}  // namespace
}  // namespace tgauge::testing
