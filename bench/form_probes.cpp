#include "bench/form_probes.h"

#include <cmath>

#include "fuzz/generator/choices.h"
#include "tests/support/cases.h"

namespace tgauge::bench {
namespace {

using testing::graph_of;
using testing::single_op;
using In = const Wires&;

class Probes {
 public:
  explicit Probes(DType dtype) : dtype_(dtype), format_(float_format(dtype)) {
    activations();
    normalisations();
    windows();
    identities();
    if (dtype == DType::F32) quantised();
  }

  std::vector<Graph> graphs;

 private:
  template <class Draw>
  Tensor drawn(const TensorType& type, const Draw& draw) {
    Reals values(type.size());
    for (double& value : values) value = draw();
    return Tensor::from_reals(type, values);
  }
  Tensor between(double least, double most, Shape shape = {512}) {
    return drawn({dtype_, std::move(shape)},
                 [&] { return least + ((most - least) * random_.unit()); });
  }
  /// Positive, over every binade of the dtype.
  Tensor of_any_size() {
    return drawn({dtype_, {512}},
                 [&] { return std::pow(format_.max_finite, (2 * random_.unit()) - 1); });
  }
  Tensor bytes(Shape shape) {
    return drawn({DType::U8, std::move(shape)},
                 [&] { return static_cast<double>(random_.below(256)); });
  }
  Tensor listed(const Reals& values) const { return testing::vector_of(dtype_, values); }
  Tensor filled(Shape shape, double value) const {
    return Tensor::filled({dtype_, std::move(shape)}, value);
  }
  double past_exp() const { return 1.2 * std::log(format_.max_finite); }

  void add(std::string_view op, const std::vector<Tensor>& inputs, Attrs attrs = {}) {
    graphs.push_back(single_op(op, inputs, std::move(attrs)));
  }
  template <class Formula>
  void add(const std::vector<Tensor>& inputs, const Formula& formula) {
    graphs.push_back(graph_of(inputs, formula));
  }

  void activations() {
    for (const char* op : {"Softmax", "LogSoftmax"}) {
      // Whole logits are shifted exactly, so any further rounding shows.
      add(op, {drawn({dtype_, {8, 200}}, [&] { return std::round(80 * random_.unit()); })});
      add(op, {listed({0, INFINITY, 1, 2})});
    }
    add("Softplus", {between(-30, past_exp())});
    add("ReduceLogSumExp", {between(-past_exp(), past_exp(), {256, 2})}, {{"axes", Ints{1}}});
    add("ReduceL1", {between(-1, 1)}, {{"noop_with_empty_axes", 1}});
    add("Sign", {listed({NAN, 1})});
    add({listed({-INFINITY, INFINITY})},
        [](In x) { return x[0].then(Op::Clip, {x[0].scalar(0)}); });
    add("HardSigmoid", {between(-2, 2)});
    add("LeakyRelu", {between(-2, 2)});
    for (const int64_t fmod : {0, 1})
      add("Mod", {between(-99, 99), between(0.01, 1)}, {{"fmod", fmod}});
    add("Mod", {listed({5}), listed({INFINITY})}, {{"fmod", 1}});
    add("ReduceMin", {listed({1.5, 9, NAN, 4, 7})});
  }

  void normalisations() {
    const double far = 1 / std::sqrt(format_.unit_roundoff);
    for (const int64_t length : {6, 48}) {
      const Shape shape{4, 2, length};
      // A large mean tells one pass from two, and whole numbers a running mean from a sum.
      for (const Tensor& x : {between(far, far + 2, shape), drawn({dtype_, shape}, [&] {
                                return std::round(3 * random_.unit());
                              })}) {
        add("LayerNormalization", {x, filled({length}, 1)});
        add("InstanceNormalization", {x, filled({2}, 1), filled({2}, 0)});
      }
    }
    add("GroupNormalization",
        {filled({1, 2, 4}, 0), filled({2}, format_.max_finite), filled({2}, 0)},
        {{"num_groups", 1}});
    add("LRN", {listed({200, 0.1, 0.1, 0.1, 0.1, INFINITY, 1, 1, 1, 1}).reshaped({1, 10, 1, 1})},
        {{"size", 3}, {"alpha", 100.0}});
  }

  void windows() {
    const Tensor image = between(-1, 1, {1, 1, 12, 12});
    for (const char* pad : {"SAME_UPPER", "SAME_LOWER"}) {
      Attrs attrs{{"kernel_shape", Ints{1, 1}}, {"strides", Ints{4, 3}}, {"auto_pad", pad}};
      add("Conv", {image, filled({1, 1, 1, 1}, 1)}, attrs);
      for (const char* op : {"MaxPool", "AveragePool"}) add(op, {image}, attrs);
    }
    add("AveragePool", {image},
        {{"kernel_shape", Ints{3, 3}},
         {"strides", Ints{2, 2}},
         {"ceil_mode", 1},
         {"count_include_pad", 1}});
    const Tensor large = between(-1, 1, {1, 1, 20, 42});
    add("Resize", {large}, {{"mode", "linear"}, {"sizes", Ints{1, 1, 33, 101}}});
    for (const char* mode : {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}) {
      for (const char* origin : {"half_pixel", "asymmetric"}) {
        add("Resize", {large},
            {{"nearest_mode", mode},
             {"coordinate_transformation_mode", origin},
             {"sizes", Ints{1, 1, 6, 52}}});
      }
    }
  }

  void identities() {
    const auto exp = [](const Wire& x) { return x.then(Op::Exp); };
    const auto log = [](const Wire& x) { return x.then(Op::Log); };
    const auto power = [](const Wire& x, double y) { return x.then(Op::Pow, {x.scalar(y)}); };
    const std::vector exponents{between(-past_exp(), past_exp()), between(-past_exp(), past_exp())};
    add(exponents, [&](In x) { return exp(x[0]) * exp(x[1]); });
    add(exponents, [&](In x) { return exp(x[0]) / exp(x[1]); });
    add(exponents, [&](In x) { return x[0] / exp(x[1]); });
    add({exponents[0]}, [&](In x) { return power(exp(x[0]), 0.25); });
    add({exponents[0]}, [&](In x) { return log(exp(x[0])); });
    const std::vector sizes{of_any_size(), of_any_size(), of_any_size()};
    add({sizes[0]}, [&](In x) { return log(power(x[0], 2.5)); });
    add({sizes[0]}, [](In x) { return (x[0] * x[0]).then(Op::Sqrt); });
    add({sizes[0], sizes[1]}, [&](In x) { return x[0] / power(x[1], 2.5); });
    add(sizes, [](In x) { return x[0] / x[1] / x[2]; });
    add(sizes, [](In x) { return x[0] / (x[1] / x[2]); });
    for (const double y : {0.5, -0.5})
      add({listed({-INFINITY, 0, 2})}, [&](In x) { return power(x[0], y); });
    const Tensor whole = listed({-3, -2, -1, 0, 1, 2, 3, 4});
    add({whole}, [](In x) { return (x[0] * 3) + 8; });
    add({whole},
        [](In x) { return (x[0] + 3).then(Op::Clip, {x[0].scalar(0), x[0].scalar(6)}) * x[0]; });
  }

  void quantised() {
    const auto grid = [](const Wire& x, double scale) {
      return Wires{x.constant(Tensor::scalar(DType::F32, scale)),
                   x.constant(Tensor::scalar(DType::U8, 121))};
    };
    const auto real = [&](const Wire& x, double scale) {
      return x.then(Op::DequantizeLinear, grid(x, scale));
    };
    const auto stepped = [&](const Wire& x, double scale) {
      return real(x.then(Op::QuantizeLinear, grid(x, scale)), scale);
    };
    const Tensor image = bytes({1, 8, 12, 12});
    add({image}, [&](In x) { return real(x[0], 0.0811); });
    add({between(-1, 1)}, [&](In x) { return stepped(stepped(x[0], 0.013), 0.0101); });
    add({drawn({dtype_, {512}}, [&] { return 0.499999 + static_cast<double>(random_.below(4)); })},
        [&](In x) { return stepped(x[0], 1); });
    add({image, between(-1, 1, image.shape())}, [&](In x) { return real(x[0], 0.0689) + x[1]; });
    add({image, bytes(image.shape())},
        [&](In x) { return stepped(real(x[0], 0.03) + real(x[1], 0.05), 0.06); });
    add({image}, [&](In x) {
      return stepped(real(x[0], 0.03).then(Op::AveragePool, {}, {{"kernel_shape", Ints{2, 2}}}),
                     0.03);
    });
    add({image}, [&](In x) { return stepped(real(x[0], 0.03).then(Op::Softmax), 0x1p-8); });
    for (const bool has_float_weights : {false, true}) {
      add({image}, [&](In x) {
        const Wire weights = has_float_weights ? x[0].constant(between(-1, 1, {8, 8, 1, 1}))
                                               : real(x[0].constant(bytes({8, 8, 1, 1})), 0.01);
        return stepped(
            real(x[0], 0.03).then(Op::Conv, {weights, x[0].constant(between(-1, 1, {8}))}), 0.07);
      });
    }
  }

  DType dtype_;
  FloatFormat format_;
  Random random_{1};
};

}  // namespace

std::vector<Graph> form_probes(DType dtype) { return Probes(dtype).graphs; }

}  // namespace tgauge::bench
