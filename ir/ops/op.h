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
#include "ir/ops/op_id.h"

namespace tgauge {

class Call;
class Expansion;
class Graph;
class Wire;
struct Node;

namespace routine {
struct Routine;
}

enum class Family : uint8_t {
  Elementwise,
  Movement,
  Irregular,
  Reducing,
  Window,
  Activation,
  Normalising,
  Quantised,
  /// A whole layer or transform in one op, such as Attention, LSTM or GridSample.
  Layer,
  /// It picks elements by their values.
  Selecting,
};

std::string_view to_string(Family family);

using Reals = std::vector<double>;
using Attr = std::variant<int64_t, double, std::string, Ints, Reals>;
using Attrs = std::map<std::string, Attr, std::less<>>;

std::string to_string(const Attr& attr);

/// A `Flag` is stored as 0 or 1, and a `DType` as its name. Reals have f32 precision, as in ONNX.
/// A `Program` is the text of a loop program, which the operation owns as a body.
enum class AttrKind : uint8_t { Int, Flag, Real, Choice, DType, Ints, Reals, Text, Program };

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
  /// ONNX has a list of strings, which is stored with commas between them.
  bool is_word_list = false;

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

/// ONNX Runtime's own ops.
inline constexpr std::string_view kFusedDomain = "com.microsoft";
/// The attribute that holds what `OpDef::count` gives. ONNX doesn't have it.
inline constexpr const char* kFound = "found";

using Types = std::vector<TensorType>;
using Wires = std::vector<Wire>;

/// Where the nodes of an op come from.
enum class OpOrigin : uint8_t {
  /// An op of ONNX, which users can choose and the generator draws.
  Listed,
  /// Only ONNX import makes it. Case files may hold it, and export turns it back into ONNX.
  Import,
  /// Case files may hold it, but ONNX has nothing like it.
  Own,
  /// Only expansions and rewrites use it.
  Internal,
};

/// What an op gives when its integer arithmetic overflows.
enum class Overflow : uint8_t {
  /// It can't overflow, or ONNX says what happens.
  Specified,
  /// It wraps, though ONNX doesn't say so.
  Wraps,
  Undefined,
};

/// One row of the op table. Generic code asks the row about a node, and not which op it is.
struct OpDef {
  Op id;
  Arity operands;
  /// What the operand number `typed_operand` may be.
  std::vector<DTypesSince> dtypes;
  std::vector<AttrSpec> attrs;
  /// Checks the op's constraints and gives the types of its results.
  Types (*infer)(const Call&) = nullptr;
  /// Spells a composite in simpler ops. Any other op needs a row in each table of kernels.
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
  Overflow overflow = Overflow::Specified;
  /// Before this opset, the op ran over all the axes from "axis" on, and "axis" defaulted to 1.
  int flattened_before = 0;
  /// For an op whose shapes depend on its operands' values: computes, as an i64 scalar, the number
  /// that they depend on. The node holds it as `kFound`, and is undefined if that is wrong.
  Wire (*count)(const Expansion&) = nullptr;
  /// The op is a function of a library, which may be more accurate than the expansion's roundings.
  bool is_library_function = false;

  OpOrigin origin = OpOrigin::Listed;
  /// The node stands for an op that we lack, which the attributes "op" and "domain" name. Its first
  /// operands are what a compiler was seen to give, one for each result.
  bool opaque = false;
  /// Its results depend on how earlier nodes compute its operands, not just on their values.
  bool reads_whole_graph = false;
  /// A gradient takes its results for constants.
  bool stops_gradient = false;
  /// Rejects a node that can't come next in the graph. The node has no results yet.
  void (*check_place)(const Graph&, const Node&) = nullptr;

  // The table fills these in, unless the row gives them.
  /// How files and messages spell the op.
  std::string_view name;
  /// The ONNX op that computes a legal result of this one.
  std::string_view onnx_name;
  /// The domain of that op. ONNX's own is empty.
  std::string_view domain;
  /// Set if the reference and the lowering each have a kernel for the op: to the op itself, or to
  /// the one whose kernels it borrows.
  std::optional<Op> primitive;
  Family family = Family::Elementwise;

  bool is_listed() const { return origin == OpOrigin::Listed; }
  bool is_composite() const { return expand != nullptr; }
  const AttrSpec* find_attr(std::string_view attr) const;
  /// Rejects an unknown name.
  const AttrSpec& attr_named(std::string_view attr) const;
  DTypeSet dtypes_in(int opset) const;
};

const OpDef& def_of(Op op);
/// Every listed op, family by family.
const std::vector<const OpDef*>& all_ops();

/// For a name from a file. Finds ops that aren't listed too. The letter case must match.
const OpDef* find_op(std::string_view name);
const OpDef& op_named(std::string_view name);

/// For a name that a user typed, in any letter case. Rejects an unknown one.
const OpDef& parse_op(std::string_view name);

/// A program that an operation owns.
struct Body {
  /// The attribute that spells it.
  std::string_view attr;
  std::shared_ptr<const routine::Routine> program;
};

/// An op with its attributes and bodies. The accessors fall back on the table's defaults.
class Operation {
 public:
  /// Rejects attributes that are unknown, missing or of the wrong kind.
  explicit Operation(const OpDef& def, Attrs attrs = {});
  explicit Operation(Op op, Attrs attrs = {}) : Operation(def_of(op), std::move(attrs)) {}

  /// A `Loops` op. Rejects a program that is wrong.
  explicit Operation(routine::Routine program);

  const OpDef& def() const { return *def_; }
  Op id() const { return def_->id; }
  std::string_view name() const { return def_->name; }
  const Attrs& attrs() const { return attrs_; }
  bool is(Op op) const { return id() == op; }
  bool is_any(std::initializer_list<Op> ops) const { return is_among(id(), ops); }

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

  const std::vector<Body>& bodies() const { return bodies_; }
  /// Null unless the attribute spells a body.
  const Body* body(std::string_view attr) const;
  /// The one body of a `Loops` op.
  const routine::Routine& program() const { return *bodies_.front().program; }

  bool operator==(const Operation& other) const {
    return def_ == other.def_ && attrs_ == other.attrs_;
  }

 private:
  const Attr& get(std::string_view attr) const;

  const OpDef* def_;
  Attrs attrs_;
  std::vector<Body> bodies_;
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
