#include "tests/legal/small_errors.h"

#include <cmath>

#include "tests/legal/arithmetic.h"
#include "tests/support/cases.h"

namespace tgauge::testing {
namespace {

Tensor uniform(Random& random, DType dtype, const Shape& shape, double size) {
  std::vector<double> values(element_count(shape));
  for (double& value : values) value = size * ((2 * random.unit()) - 1);
  return tensor(dtype, shape, values);
}

std::pair<Graph, Tensor> inexact_exp(Random& random) {
  const Tensor x = uniform(random, DType::F32, {1}, 10);
  return {single_op("Exp", {x}), f32({std::exp(x.real(0)) * (1 + 1e-5)})};
}

std::pair<Graph, Tensor> f64_in_f32(Random& random) {
  const Tensor a = uniform(random, DType::F64, {1}, 10);
  const Tensor b = uniform(random, DType::F64, {1}, 10);
  const float product = static_cast<float>(a.real(0)) * static_cast<float>(b.real(0));
  return {single_op("Mul", {a, b}), vector_of(DType::F64, {product})};
}

std::pair<Graph, Tensor> tf32_dots(Random& random, int64_t dots) {
  constexpr int64_t kTerms = 16;
  const Tensor a = uniform(random, DType::F32, {dots, kTerms}, 1);
  const Tensor b = uniform(random, DType::F32, {kTerms}, 1);
  std::vector<double> sums(dots);
  for (int64_t i = 0; i < a.size(); ++i) {
    sums[i / kTerms] +=
        static_cast<double>(LooseArithmetic::round_to(kTF32Format, a.real(i)) *
                            LooseArithmetic::round_to(kTF32Format, b.real(i % kTerms)));
  }
  return {single_op("MatMul", {a, b}), f32(sums)};
}

}  // namespace

const std::vector<SmallError>& small_errors() {
  static const std::vector<SmallError> all = {
      {"one f32 Exp, off by 1e-5", inexact_exp},
      {"one f64 Mul, computed in f32", f64_in_f32},
      {"one 16-term f32 dot, with operands rounded to TF32",
       [](Random& random) { return tf32_dots(random, 1); }, true},
      {"four such dots", [](Random& random) { return tf32_dots(random, 4); }},
  };
  return all;
}

}  // namespace tgauge::testing
