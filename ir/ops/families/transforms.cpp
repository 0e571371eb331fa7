#include <cmath>
#include <numbers>

#include "ir/ops/families/rows.h"

namespace tgauge::ops {
namespace {

// A signal's last axis holds the real part and perhaps the imaginary one.

struct Transform {
  int64_t length;
  bool is_inverse = false;
  bool is_one_sided = false;

  int64_t bins() const { return (length / 2) + 1; }
  int64_t inputs() const { return is_one_sided && is_inverse ? bins() : length; }
  int64_t outputs() const { return is_one_sided && !is_inverse ? bins() : length; }
  int64_t output_parts() const { return is_one_sided && is_inverse ? 1 : 2; }

  void check(const Shape& signal) const {
    const int64_t parts = signal.back();
    require(parts == 1 || parts == 2,
            "the last dim must be 1 for a real signal, or 2 for a complex one");
    require(!is_one_sided || parts == (is_inverse ? 2 : 1), "\"onesided\" needs a {} signal",
            is_inverse ? "complex" : "real");
    require(length > 0, "the length must be positive");
    limit_expansion({length, length, 4});
  }

  /// What the part `from` of the element `n` gives to the part `to` of the result `k`.
  double coefficient(int64_t n, int64_t from, int64_t k, int64_t to) const {
    const double turns = static_cast<double>(n * k % length) / static_cast<double>(length);
    const double angle = 2 * std::numbers::pi * (is_inverse ? turns : -turns);
    const double value = from == to ? std::cos(angle) : std::sin(angle) * (from == 0 ? 1 : -1);
    if (!is_inverse) return value;
    const bool has_mirror = is_one_sided && n > 0 && 2 * n < length;
    return value * (has_mirror ? 2 : 1) / static_cast<double>(length);
  }

  /// Along the last axis but one. A fast transform, or one by chirps, errs in each result by a
  /// share of the whole signal, even where the formula has only zeros.
  Wire operator()(const Wire& signal) const {
    const int64_t last = signal.rank() - 1;
    Shape shape = signal.shape();
    const int64_t used = std::min(shape[last - 1], inputs());
    const int64_t parts = shape[last];
    Reals matrix;
    for (int64_t row = 0; row < used * parts; ++row) {
      for (int64_t column = 0; column < outputs() * output_parts(); ++column)
        matrix.push_back(coefficient(row / parts, row % parts, column / output_parts(),
                                     column % output_parts()));
    }
    const Wire rows =
        signal.slice(last - 1, 0, used).reshape({element_count(shape, 0, last - 1), used * parts});
    const Wire y = rows.matmul(rows.numbers({used * parts, outputs() * output_parts()}, matrix));
    const auto n = static_cast<double>(length);
    const double share =
        (16 + (4 * n)) * float_format(signal.dtype()).unit_roundoff * (is_inverse ? 2 / n : 1);
    shape[last - 1] = outputs();
    shape[last] = output_parts();
    return give_or_take(y, rows.reduce(Op::ReduceL1, {1}) * share).reshape(shape);
  }
};

Transform whole_transform(const Call& call) {
  require(call.axis() < call.rank() - 1,
          "the last axis holds the parts of a number; choose another");
  Transform transform{call.shape()[call.axis()], call.op.flag("inverse"), call.op.flag("onesided")};
  if (transform.is_inverse && transform.is_one_sided) transform.length = 2 * (transform.length - 1);
  if (call.op.has("dft_length")) transform.length = positive(call, "dft_length");
  transform.check(call.shape());
  return transform;
}

Types dft_type(const Call& call) {
  const Transform transform = whole_transform(call);
  Shape shape = call.shape();
  shape[call.axis()] = transform.outputs();
  shape.back() = transform.output_parts();
  return {{call.dtype(), std::move(shape)}};
}

Wires expand_dft(const Expansion& in) {
  const int64_t place = in.rank() - 2;
  return {whole_transform(in)(in[0].move_axis(in.axis(), place)).move_axis(place, in.axis())};
}

Transform frame_transform(const Call& call) {
  require_exact_rank(call, 0, 3);
  require_exact_rank(call, 1, 1);
  Transform transform{call.has(1) ? call.shape(1)[0] : call.shape()[1], false,
                      call.op.flag("onesided")};
  if (call.op.has("frame_length")) transform.length = positive(call, "frame_length");
  transform.check(call.shape());
  return transform;
}

Types stft_type(const Call& call) {
  require_same_dtype(call);
  const Transform transform = frame_transform(call);
  require_vector(call, 1, transform.length);
  require(transform.length <= call.shape()[1], "a frame is longer than the signal");
  const int64_t frames = ((call.shape()[1] - transform.length) / positive(call, "frame_step")) + 1;
  return {{call.dtype(), {call.shape()[0], frames, transform.outputs(), 2}}};
}

Wires expand_stft(const Expansion& in) {
  const Transform transform = frame_transform(in);
  const Wire starts = in[0].positions(in.result().shape[1], 0, 2) *
                      static_cast<double>(in.op.integer("frame_step"));
  const Wire frames = in[0].gather(1, starts + starts.positions(transform.length));
  return {transform(in[1] ? frames * in[1].along(2, 4) : frames)};
}

}  // namespace

Rows transforms() {
  return {
      {.id = Op::DFT,
       .dtypes = floats(17),
       .attrs = {int_attr("dft_length").as_operand(1), int_attr("axis").needed().as_operand(2, 20),
                 flag_attr("inverse"), flag_attr("onesided")},
       .infer = dft_type,
       .expand = expand_dft,
       .work =
           [](const Call& call, const Types& results) {
             return static_cast<double>(results[0].size() * call.shape()[call.axis()]);
           }},
      {.id = Op::STFT,
       .operands = {1, 2},
       .dtypes = floats(17),
       .attrs = {int_attr("frame_step").needed().as_operand(1),
                 int_attr("frame_length").as_operand(3), flag_attr("onesided", true)},
       .infer = stft_type,
       .expand = expand_stft,
       .work =
           [](const Call& call, const Types& results) {
             return static_cast<double>(results[0].size() * frame_transform(call).length);
           }},
  };
}

}  // namespace tgauge::ops
