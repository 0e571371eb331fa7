#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ir/base/tensor.h"

namespace tgauge::mlir {

/// A tensor in the text. Its integers are signless there, so `type` remembers their sign.
struct Ssa {
  std::string name;
  TensorType type;

  const Shape& shape() const { return type.shape; }
  DType dtype() const { return type.dtype; }
  int64_t rank() const { return type.rank(); }
};

struct Scalar {
  std::string name;
  DType dtype;
};

using Ssas = std::vector<Ssa>;
using Scalars = std::vector<Scalar>;
/// The names of values of type `index`, or affine expressions in d0, d1, ...
using Indices = std::vector<std::string>;

/// An operand of a `linalg.generic`, and the element of it that one iteration touches.
struct Access {
  Ssa tensor;
  Indices element;
};

/// "i8" for u8 too.
std::string spelled(DType dtype);
/// "tensor<2x3xf32>"
std::string spelled(const TensorType& type);
std::string name_list(const Ssas& values);
std::string type_list(const Ssas& values);
/// One element, exactly.
std::string literal(const Tensor& tensor, int64_t position = 0);
/// "dense<[1, 2]> : tensor<2xi32>"
std::string dense(const Tensor& tensor);
/// "d0", "d1", ... for the given loops.
Indices dims(const Ints& loops);

/// Writes the body of a function, one operation a line.
class Writer {
 public:
  const std::string& text() const { return text_; }

  void line(std::string_view operation);
  /// Gives the name of the operation's one result.
  std::string define(std::string_view operation);

  std::string index(int64_t value);
  Scalar scalar(const Tensor& element);
  Scalar scalar(DType dtype, double value) { return scalar(Tensor::scalar(dtype, value)); }
  Ssa constant(const Tensor& data);
  Ssa empty(const TensorType& type);
  Ssa filled(const Shape& shape, const Scalar& value);
  Scalar extract(const Ssa& tensor, const Indices& point);
  Ssa insert(const Scalar& value, const Ssa& tensor, const Indices& point);

  /// A `linalg.generic` of `loops` loops, of which those that don't index `outs` reduce. `body`
  /// gets an element of each of `ins` and `outs`, and gives the new elements of `outs`.
  Ssas generic(int64_t loops, const std::vector<Access>& ins, const std::vector<Access>& outs,
               const std::function<Scalars(const Scalars&)>& body);
  /// A new tensor, each element of which `body` makes from those of `ins`. They broadcast.
  Ssa map(const TensorType& result, const Ssas& ins,
          const std::function<Scalar(const Scalars&)>& body);

  /// A nest of `scf.for` over the points of `shape`.
  void visit(const Shape& shape, const std::function<void(const Indices&)>& body);
  /// Likewise, handing a tensor from each iteration to the next.
  Ssa fold(const Shape& shape, const Ssa& first,
           const std::function<Ssa(const Indices&, const Ssa&)>& body);

  /// A name for a value that a region's header defines.
  std::string fresh() { return "%" + std::to_string(names_++); }
  void open(const std::string& header);
  void close(const std::string& trailer = "");

 private:
  /// "%i = 0 to `count` step 1". Adds the variable to `point`.
  std::string loop_range(int64_t count, Indices& point);

  std::string text_;
  int64_t names_ = 0;
  size_t depth_ = 1;
};

}  // namespace tgauge::mlir
