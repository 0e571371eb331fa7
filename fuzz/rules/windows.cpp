#include <algorithm>

#include "fuzz/rules/rules.h"
#include "ir/ops/geometry.h"

namespace tgauge::rules {
namespace {

enum class Kind : uint8_t { Conv, ConvTranspose, Pool };

Wire image(Draft& draft, const OpDef& op) {
  return draft.operand(op, {.min_rank = 3, .max_rank = 5});
}

void set_unless_all(Attrs& attrs, const char* name, const Ints& values, int64_t usual) {
  if (values != Ints(values.size(), usual)) attrs[name] = values;
}

int64_t draw_dilation(Choices& choose, Kind kind) {
  if (!choose.chance(0.25)) return 1;
  return kind == Kind::Conv ? choose.one_of<int64_t>({2, 2, 2, 3, 4, 8}) : 2;
}

int64_t draw_kernel(Choices& choose, size_t axes) {
  return axes == 1 ? choose.between(1, 5) : choose.one_of<int64_t>({2, 1, 3, axes == 2 ? 3 : 1});
}

/// Kernel, strides, dilations and pads are drawn together: their bugs live in the combinations.
Attrs draw_window(Draft& draft, const Shape& x, Kind kind, bool dilates) {
  Choices& choose = draft.choose;
  const size_t count = x.size() - 2;
  const auto auto_pad =
      choose.one_of<std::string>({"", "", "", "", "", "VALID", "SAME_UPPER", "SAME_LOWER"});
  const bool same = auto_pad.starts_with("SAME");
  Ints kernel(count, 1);
  Ints strides(count, 1);
  Ints dilations(count, 1);
  Ints pads(2 * count, 0);
  for (size_t i = 0; i < count; ++i) {
    kernel[i] = draw_kernel(choose, count);
    strides[i] = choose.one_of<int64_t>({1, 1, 2, kind == Kind::ConvTranspose ? 1 : 3});
    if (dilates) dilations[i] = draw_dilation(choose, kind);
    const auto span = [&] { return ((kernel[i] - 1) * dilations[i]) + 1; };
    // A pool's window must hold some data. A convolution's may lie in the padding.
    const auto widest_pad = [&] { return kind == Kind::Conv ? span() : kernel[i] - 1; };
    const auto draw_pad = [&] {
      // Half the span keeps the size.
      return choose.one_of({choose.below(kernel[i]), choose.below(kernel[i]),
                            std::min(span() / 2, widest_pad()), choose.between(0, widest_pad())});
    };
    if (auto_pad.empty() && choose.chance(0.6)) {
      pads[i] = draw_pad();
      pads[i + count] = choose.chance(0.5) ? pads[i] : draw_pad();
    }
    while (kind != Kind::ConvTranspose && !same && span() > x[i + 2] + pads[i] + pads[i + count]) {
      --(dilations[i] > 1 ? dilations[i] : kernel[i]);
      for (const size_t side : {i, i + count}) pads[side] = std::min(pads[side], widest_pad());
    }
    // Where a stride outruns the window, SAME asks for negative padding, which ONNX leaves open.
    if (same) strides[i] = std::min(strides[i], span());
  }
  Attrs attrs{{"kernel_shape", kernel}};
  set_unless_all(attrs, "strides", strides, 1);
  set_unless_all(attrs, "dilations", dilations, 1);
  set_unless_all(attrs, "pads", pads, 0);
  if (!auto_pad.empty()) attrs["auto_pad"] = auto_pad;
  return attrs;
}

void convolution(Draft& draft, const OpDef& op) {
  const Wire x = image(draft, op);
  const Convolution conv = draw_convolution(draft, x.shape(), op.id == Op::ConvTranspose);
  const Wire weights = draft.exactly({x.dtype(), conv.weights});
  const Wire bias =
      draft.choose.chance(0.5) ? draft.parameter({x.dtype(), {conv.out_channels}}) : Wire();
  x.then(op.id, {weights, bias}, conv.attrs);
}

/// Whether `ceil_mode` would add a last window that starts past the input, and so is dropped.
bool drops_a_window(const Operation& pool, const Shape& x) {
  return std::ranges::any_of(pool_window(pool, x).axes, [](const WindowAxis& axis) {
    const int64_t travel = axis.input + axis.pad_before + axis.pad_after - axis.span();
    return (axis.output - 1) * axis.stride < travel;
  });
}

void pool(Draft& draft, const OpDef& op) {
  const Wire x = image(draft, op);
  Attrs attrs = draw_window(draft, x.shape(), Kind::Pool,
                            op.attr_named("dilations").since <= draft.plan().opset);
  if (!attrs.contains("auto_pad")) maybe_set(draft, op, attrs, "ceil_mode");
  // Before opset 22, ONNX's own shape inference counts a last window that starts in the padding.
  if (attrs.contains("ceil_mode") && draft.plan().opset < 22 &&
      drops_a_window(Operation(op, attrs), x.shape())) {
    attrs.erase("ceil_mode");
  }
  if (op.id == Op::AveragePool) maybe_set(draft, op, attrs, "count_include_pad");
  if (op.id == Op::LpPool) attrs["p"] = draft.choose.between(1, 3);
  x.then(op.id, {}, attrs);
}

void global_pool(Draft& draft, const OpDef& op) { image(draft, op).then(op.id); }

}  // namespace

Convolution draw_convolution(Draft& draft, const Shape& x, bool transposed) {
  Choices& choose = draft.choose;
  Attrs attrs = draw_window(draft, x, transposed ? Kind::ConvTranspose : Kind::Conv, true);
  // Any divisor of the channels, from dense to depthwise.
  Ints divisors = {1};
  for (int64_t groups = 1; groups <= x[1]; ++groups) {
    if (x[1] % groups == 0) divisors.push_back(groups);
  }
  const int64_t groups = choose.one_of(divisors);
  const int64_t filters = draft.dim(std::min<int64_t>(
      draft.plan().is_tiled ? 65 : 9, draft.room() / element_count(x) * x[1] / groups));
  Shape weights = std::get<Ints>(attrs["kernel_shape"]);
  weights.insert(weights.begin(),
                 {transposed ? x[1] : groups * filters, transposed ? filters : x[1] / groups});
  if (groups > 1) attrs["group"] = groups;
  if (choose.chance(0.5)) attrs.erase("kernel_shape");
  if (transposed && attrs.contains("strides") && !attrs.contains("auto_pad") &&
      choose.chance(0.5)) {
    Ints extra = std::get<Ints>(attrs["strides"]);
    for (int64_t& amount : extra) amount = choose.below(amount);
    attrs["output_padding"] = extra;
  }
  if (transposed && !attrs.contains("auto_pad") && choose.chance(0.15)) {
    const Shape result =
        conv_transpose_window(Operation(Op::ConvTranspose, attrs), x, weights).result();
    attrs["output_shape"] = Ints(result.begin() + 2, result.end());
    attrs.erase("pads");
  }
  return {std::move(weights), groups * filters, std::move(attrs)};
}

Rules::Part windows() {
  return {"fuzz/rules/windows.cpp",
          {{{Op::Conv, Op::ConvTranspose}, convolution},
           {{Op::MaxPool, Op::AveragePool, Op::LpPool}, pool},
           {{Op::GlobalMaxPool, Op::GlobalAveragePool}, global_pool}}};
}

}  // namespace tgauge::rules
