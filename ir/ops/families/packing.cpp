#include <bit>
#include <numeric>

#include "ir/ops/families/rows.h"

namespace tgauge::ops {
namespace {

/// Codes are the digits of groups, and the groups' bits follow each other through the words.
struct Packing {
  Packing(const Call& call, DType word) : word_bits(bit_width(word)) {
    require(word == DType::U8 || word == DType::U32, "its words must be u8 or u32");
    const bool by_bits = call.op.has("bits");
    require(by_bits != call.op.has("radix") && by_bits != call.op.has("group_size"),
            R"(give either "bits", or "radix" and "group_size")");
    radix = by_bits ? int64_t{1} << std::min<int64_t>(positive(call, "bits"), 9)
                    : positive(call, "radix");
    require(radix >= 2 && radix <= 256, "a code must have from 2 to 256 values");
    int64_t values = 1;
    for (int64_t digit = by_bits ? 1 : positive(call, "group_size"); digit > 0; --digit) {
      require(values <= INT64_MAX / radix, "a group doesn't fit in an i64");
      digit_values.push_back(std::exchange(values, values * radix));
    }
    group_bits = std::bit_width(static_cast<uint64_t>(values - 1));
  }

  int64_t groups(int64_t codes) const {
    return (codes + std::ssize(digit_values) - 1) / std::ssize(digit_values);
  }
  int64_t words(int64_t codes) const {
    return ((groups(codes) * group_bits) + word_bits - 1) / word_bits;
  }

  /// The values of the pieces of a number of `bits`, where groups and words are whole pieces.
  Ints piece_values(int64_t bits) const {
    Ints values;
    for (int64_t bit = 0; bit < bits; bit += std::gcd(group_bits, word_bits))
      values.push_back(int64_t{1} << bit);
    return values;
  }
  int64_t piece_radix() const { return int64_t{1} << std::gcd(group_bits, word_bits); }

  int64_t word_bits;
  int64_t radix;
  Ints digit_values;
  int64_t group_bits;
};

/// Each number of the rows becomes its digits, the lowest first.
Wire digits_of(const Wire& rows, const Ints& values, int64_t radix) {
  if (values.size() == 1) return rows;
  const Shape shape = rows.shape();
  const Wire shifted = rows.reshape({shape[0], shape[1], 1}) / rows.integers(values);
  return shifted.then(Op::Mod, {rows.integers({radix})})
      .reshape({shape[0], shape[1] * std::ssize(values)});
}

/// The reverse. The rows are cut, or filled with zeros, to give `count` numbers.
Wire numbers_of(const Wire& rows, const Ints& values, int64_t count) {
  const Shape shape = rows.shape();
  const Wire digits =
      rows.then(Op::Pad, {}, {{"pads", Ints{0, 0, 0, (count * std::ssize(values)) - shape[1]}}})
          .reshape({shape[0], count, std::ssize(values)});
  return (digits * rows.integers(values)).reduce(Op::ReduceSum, {2}, false);
}

/// Runs `change` on the lines along the axis, as rows of i64.
Wire along_axis(const Expansion& in, const std::function<Wire(const Wire&)>& change) {
  const int64_t last = in.rank() - 1;
  const Wire x = in[0].move_axis(in.axis(), last);
  Shape shape = x.shape();
  const Wire rows =
      change(x.reshape({element_count(shape, 0, last), shape[last]}).cast(DType::I64));
  shape[last] = rows.shape()[1];
  return rows.cast(in.result().dtype).reshape(shape).move_axis(last, in.axis());
}

Types pack_type(const Call& call) {
  const DType word = call.op.dtype("output_type");
  Shape shape = call.shape();
  shape[call.axis()] = Packing(call, word).words(shape[call.axis()]);
  return {{word, std::move(shape)}};
}

Wires expand_pack(const Expansion& in) {
  const Packing packing(in, in.op.dtype("output_type"));
  const int64_t count = in.shape()[in.axis()];
  return {along_axis(in, [&](const Wire& given) {
    const Wire codes = provided_zero(given, given / static_cast<double>(packing.radix));
    const Wire groups = numbers_of(codes, packing.digit_values, packing.groups(count));
    return numbers_of(
        digits_of(groups, packing.piece_values(packing.group_bits), packing.piece_radix()),
        packing.piece_values(packing.word_bits), packing.words(count));
  })};
}

Types unpack_type(const Call& call) {
  Shape shape = call.shape();
  const int64_t words = std::exchange(shape[call.axis()], call.op.integer("count"));
  check_shape(shape);
  require(Packing(call, call.dtype()).words(shape[call.axis()]) == words, "{} don't hold {}",
          counted(words, "word"), counted(shape[call.axis()], "code"));
  return {{DType::U8, std::move(shape)}};
}

Wires expand_unpack(const Expansion& in) {
  const Packing packing(in, in.dtype());
  const int64_t count = in.op.integer("count");
  return {along_axis(in, [&](const Wire& words) {
    const Wire groups =
        numbers_of(digits_of(words, packing.piece_values(packing.word_bits), packing.piece_radix()),
                   packing.piece_values(packing.group_bits), packing.groups(count));
    return digits_of(groups, packing.digit_values, packing.radix).slice(1, 0, count);
  })};
}

}  // namespace

Rows packing() {
  const auto attrs = [](AttrSpec own) {
    return std::vector{int_attr("bits"), int_attr("radix"), int_attr("group_size"),
                       int_attr("axis", -1), std::move(own)};
  };
  return {{.id = Op::Pack,
           .dtypes = {{29, {DType::U8}}},
           .attrs = attrs(dtype_attr("output_type", DType::U8)),
           .infer = pack_type,
           .expand = expand_pack},
          {.id = Op::Unpack,
           .dtypes = {{29, {DType::U8, DType::U32}}},
           .attrs = attrs(int_attr("count").needed().as_operand(1)),
           .infer = unpack_type,
           .expand = expand_unpack}};
}

}  // namespace tgauge::ops
