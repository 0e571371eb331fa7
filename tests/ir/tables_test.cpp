#include "tests/support/tables.h"

#include <cmath>
#include <set>

#include "ir/case/contract.h"
#include "ir/onnx/exporter/spelling.h"
#include "ir/routine/routine.h"
#include "tests/support/cases.h"

namespace tgauge::testing {
namespace {

TEST_CASE("each op id has one row, with a name of its own") {
  for (size_t id = 0; id < kOpCount; ++id) {
    const OpDef& op = def_of(static_cast<Op>(id));
    INFO(op.name);
    CHECK(index_of(op.id) == id);
    CHECK(find_op(op.name) == &op);
    CHECK(op.infer != nullptr);
  }
  CHECK(def_of(Op::TotalShift).name == "BitShift-28");
  CHECK(def_of(Op::TotalShift).onnx_name == "BitShift");
}

TEST_CASE("a table names the op that it lacks, and the file for its row") {
  using Numbers = OpTable<int>;
  const Numbers table{{"sums.cpp", {{{Op::Add, Op::Sub}, 1}}}, {"windows.cpp", {{{Op::Conv}, 2}}}};
  CHECK(table.at(def_of(Op::Sub)) == 1);
  CHECK(table.at(def_of(Op::WrappingConv)) == 2);
  CHECK(table.find(def_of(Op::Mul)) == nullptr);
  CHECK_THROWS_WITH(table.at(def_of(Op::Mul)), "Mul has no row; add one to sums.cpp");
  CHECK_THROWS_WITH(table.at(def_of(Op::MaxPool)), "MaxPool has no row; add one to windows.cpp");
  const Numbers::Part part{"sums.cpp", {{{Op::Add}, 1}}};
  CHECK_THROWS_WITH((Numbers{part, part}), mentions("Add has two rows"));
}

TEST_CASE("ONNX export has a row for each op of a case file that isn't ONNX's own") {
  check_complete(exporter::spelling_coverage(), [](const OpDef& op) {
    return (op.origin == OpOrigin::Import && op.domain.empty()) || op.origin == OpOrigin::Own;
  });
}

TEST_CASE("an attribute that holds a program becomes a body") {
  const Operation copying(Op::Loops, {{"program", "in x: f32\nout y: f32\ny = x"}});
  REQUIRE(copying.bodies().size() == 1);
  CHECK(copying.body("program") == &copying.bodies().front());
  CHECK(Operation(copying.program()).body("program") != nullptr);
  CHECK(Operation(Op::Softmax, {{"axis", 0}}).body("axis") == nullptr);
}

TEST_CASE("the functions of a contract are found by their ops") {
  CHECK(function_for(Op::Sqrt) == Function::Sqrt);
  CHECK(function_for(Op::Sigmoid) == Function::Sigmoid);
  CHECK_FALSE(function_for(Op::Add).has_value());
}

TEST_CASE("each dtype has names and codes of its own") {
  std::set<std::string_view> npy_codes;
  for (const DType dtype : kAllDTypes) {
    INFO("the row of " << to_string(dtype) << " in ir/base/dtype.h");
    CHECK(parse_dtype(to_string(dtype)) == dtype);
    CHECK(parse_dtype(numpy_name(dtype)) == dtype);
    CHECK(dtype_from_onnx(onnx_code(dtype)) == dtype);
    CHECK((is_narrow(dtype) || npy_codes.insert(def_of(dtype).npy_code).second));
  }
}

TEST_CASE("the format of each float dtype agrees with its precision and its size") {
  for (const DType dtype : kFloats.members()) {
    INFO("the row of " << to_string(dtype) << " in ir/base/dtype.h");
    const FloatFormat& format = float_format(dtype);
    CHECK(format.unit_roundoff == std::ldexp(1.0, -format.precision));
    CHECK(format.min_normal == std::ldexp(1.0, format.min_exponent));
    CHECK(format.min_subnormal == std::ldexp(format.min_normal, 1 - format.precision));
    const int exponent_bits = bit_width(dtype) - format.precision;
    CHECK(format.min_exponent == 2 - (1 << (exponent_bits - 1)));
  }
}

TEST_CASE("a tensor of each dtype holds the ends of its range") {
  for (const DType dtype : kFloats.members()) {
    INFO("ir/base/tensor.cpp must store, load and round " << to_string(dtype));
    const FloatFormat& format = float_format(dtype);
    const Reals ends{-format.max_finite, format.min_subnormal, 1 + (2 * format.unit_roundoff)};
    CHECK(vector_of(dtype, ends).reals() == ends);
    CHECK(nearest_in(dtype, 1 + format.unit_roundoff) == 1);
  }
  for (const DType dtype : (kAnyDType - kFloats).members()) {
    INFO("ir/base/tensor.cpp must store and load " << to_string(dtype));
    const std::array ends{lowest(dtype), highest(dtype)};
    const Tensor tensor = Tensor::from_integers({dtype, {2}}, ends);
    CHECK((std::array{tensor.integer(0), tensor.integer(1)} == ends));
  }
}

}  // namespace
}  // namespace tgauge::testing
