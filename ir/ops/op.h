#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ir/base/shape.h"
#include "ir/base/text.h"

namespace tgauge {

class Call;
class Expansion;
class Wire;

namespace routine {
struct Routine;
}

/// The ops to which the reference and the lowering each give a meaning of their own.
enum class Primitive : uint8_t {
  // clang-format off
  Add, Sub, Mul, Div, Mod, Pow, Min, Max, Neg, Abs, Floor, Round,
  Sqrt, Exp, Log, Sin, Cos, Atan, Asin, Acos, Tanh, Erf,
  Equal, Less, LessOrEqual, BitwiseAnd, BitwiseXor, BitShift, Where, Cast,
  Reshape, Transpose, Expand, Slice, Concat, Pad, GatherElements, ScatterElements,
  ReduceSum, ReduceProd, ReduceMax, ReduceMin, ArgMax, ArgMin, CumSum, MatMul,
  Conv, ConvTranspose, MaxPool,
  // clang-format on
};

enum class Family : uint8_t {
  Elementwise,
  Movement,
  Irregular,
  Reducing,
  Window,
  Activation,
  Normalising,
  Quantised,
};

std::string_view to_string(Family family);

using Reals = std::vector<double>;
using Attr = std::variant<int64_t, double, std::string, Ints, Reals>;
using Attrs = std::map<std::string, Attr, std::less<>>;

std::string to_string(const Attr& attr);

/// A `Flag` is stored as 0 or 1, and a `DType` as its name. Reals have f32 precision, as in ONNX.
enum class AttrKind : uint8_t { Int, Flag, Real, Choice, DType, Ints, Reals, Text };

struct AttrSpec {
  std::string_view name;
  AttrKind kind;
  std::optional<Attr> fallback;
  bool required = false;
  Names choices;
  /// Choices that ONNX has and we lack.
  Names lacked_choices;
  /// The first opset with this attribute.
  int since = 1;
  /// From `operand_since` on, ONNX passes this attribute as its operand number `operand`.
  int operand = -1;
  int operand_since = 1;

  AttrSpec from_opset(int opset) const;
  AttrSpec needed() const;
  AttrSpec as_operand(int position, int opset = 1) const;
  AttrSpec lacking(Names lacked) const;
  /// `value` in the one form in which this kind is stored. Rejects a value of another kind.
  Attr canonical(Attr value) const;
  bool is_operand_in(int opset) const { return operand >= 0 && opset >= operand_since; }
};

struct Arity {
  static constexpr int kAny = 1 << 30;
  int least = 1;
  int most = 1;
};

/// The dtypes that an op gains at one opset.
struct DTypesSince {
  int opset;
  DTypeSet dtypes;
};

using Types = std::vector<TensorType>;
using Wires = std::vector<Wire>;

/// Stands for an op of a user's model that we lack.
inline constexpr std::string_view kOpaqueOp = "Opaque";

/// Holds a loop program.
inline constexpr std::string_view kLoopsOp = "Loops";
/// Differentiates the graph that it is in.
inline constexpr std::string_view kGradientOp = "Gradient";

/// One row of the op table. Every op but those three has either a `primitive` or an `expand`.
struct OpDef {
  std::string_view name;
  Arity operands;
  /// What the operand number `typed_operand` may be.
  std::vector<DTypesSince> dtypes;
  std::vector<AttrSpec> attrs;
  /// Checks the op's constraints and gives the types of its results.
  Types (*infer)(const Call&) = nullptr;
  std::optional<Primitive> primitive;
  /// Spells the op in simpler ones.
  Wires (*expand)(const Expansion&) = nullptr;
  /// The first opset that can express a call, where dtypes and attributes don't tell.
  int (*first_opset)(const Call&) = nullptr;
  /// The number of operations a call takes, where that isn't the size of its tensors.
  double (*work)(const Call&, const Types& results) = nullptr;
  int typed_operand = 0;
  /// The operands that hold an index, a bias, a condition or a quantisation parameter.
  Ints auxiliary_operands;
  /// Before opset 11, the operands after the first were f32 attributes of these names.
  Names early_scalar_attrs;
  /// Dtypes that ONNX allows but gives no clear meaning.
  DTypeSet lacked_dtypes;
  /// A node may leave out all results after the first.
  bool optional_results = false;
  /// Integer overflow is undefined here, where elsewhere it wraps.
  bool traps_overflow = false;
  /// Not an ONNX op: one of the three above, or one that only expansions use.
  bool internal = false;
  Family family = Family::Elementwise;

  const AttrSpec* find_attr(std::string_view attr) const;
  /// Rejects an unknown name.
  const AttrSpec& attr_named(std::string_view attr) const;
  DTypeSet dtypes_in(int opset) const;
};

/// Every op that a case may use, family by family.
const std::vector<const OpDef*>& all_ops();

/// Finds internal ops too. The letter case must match.
const OpDef* find_op(std::string_view name);
const OpDef& op_named(std::string_view name);

/// For a name that a user typed, in any letter case. Rejects an unknown one.
const OpDef& parse_op(std::string_view name);

/// An op with its attributes. The accessors fall back on the table's defaults.
class Operation {
 public:
  /// Rejects attributes that are unknown, missing or of the wrong kind.
  explicit Operation(const OpDef& def, Attrs attrs = {});
  explicit Operation(std::string_view name, Attrs attrs = {})
      : Operation(op_named(name), std::move(attrs)) {}

  /// A `Loops` op. Rejects a program that is wrong.
  explicit Operation(routine::Routine program);

  const OpDef& def() const { return *def_; }
  std::string_view name() const { return def_->name; }
  const Attrs& attrs() const { return attrs_; }
  bool is(Primitive primitive) const { return def_->primitive == primitive; }

  bool has(std::string_view attr) const { return attrs_.contains(attr); }
  /// The given value, else the default, else null.
  const Attr* find(std::string_view attr) const;
  int64_t integer(std::string_view attr) const { return std::get<int64_t>(get(attr)); }
  bool flag(std::string_view attr) const { return integer(attr) != 0; }
  double real(std::string_view attr) const { return std::get<double>(get(attr)); }
  const std::string& choice(std::string_view attr) const {
    return std::get<std::string>(get(attr));
  }
  DType dtype(std::string_view attr) const { return parse_dtype(choice(attr)); }
  /// A list that wasn't given is empty.
  const Ints& ints(std::string_view attr) const;
  const Reals& reals(std::string_view attr) const;

  /// That of a `Loops` op.
  const routine::Routine& program() const { return *program_; }

  bool operator==(const Operation& other) const {
    return def_ == other.def_ && attrs_ == other.attrs_;
  }

 private:
  const Attr& get(std::string_view attr) const;

  const OpDef* def_;
  Attrs attrs_;
  /// What the attribute "program" says.
  std::shared_ptr<const routine::Routine> program_;
};

/// An operation applied to operands of known types. It borrows both.
class Call {
 public:
  /// A null type is an omitted optional operand.
  Call(const Operation& operation, std::vector<const TensorType*> operands)
      : op(operation), operands_(std::move(operands)) {}

  int64_t count() const { return std::ssize(operands_); }
  bool has(int64_t operand) const { return operand < count() && operands_[operand] != nullptr; }
  const TensorType& type(int64_t operand = 0) const { return *operands_[operand]; }
  const Shape& shape(int64_t operand = 0) const { return type(operand).shape; }
  DType dtype(int64_t operand = 0) const { return type(operand).dtype; }
  int64_t rank(int64_t operand = 0) const { return type(operand).rank(); }
  /// The attribute "axis", counted from the front of the first operand.
  int64_t axis() const { return resolve_axis(op.integer("axis"), rank()); }

  const Operation& op;

 private:
  std::vector<const TensorType*> operands_;
};

/// Checks everything that the op table says of a call, and gives the types of its results.
Types infer_types(const Call& call);

/// The first ONNX opset that can express the call.
int first_opset(const Call& call);

}  // namespace tgauge
