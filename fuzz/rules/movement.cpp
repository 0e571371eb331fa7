#include <algorithm>
#include <cmath>

#include "fuzz/rules/rules.h"

namespace tgauge::rules {
namespace {

Wire with_rank(Draft& draft, const OpDef& op, int64_t least, int64_t most = 6) {
  return draft.operand(op, {.min_rank = least, .max_rank = most, .may_be_empty = true});
}

/// How many times larger than `x` a result may be.
int64_t spare_for(const Draft& draft, const Wire& x) {
  return std::max<int64_t>(draft.room() / std::max<int64_t>(x.type().size(), 1), 1);
}

void reshape(Draft& draft, const OpDef& op) {
  const Wire x = with_rank(draft, op, 0);
  const int64_t size = x.type().size();
  const int64_t most = std::min<int64_t>(5, draft.plan().profile.max_rank);
  const int64_t rank = draft.choose.between(std::min<int64_t>(size == 1 ? 0 : 1, most), most);
  Shape shape = draw_factors(draft.choose, rank, size);
  Attrs attrs;
  if (size == 0) {
    attrs["allowzero"] = 1;
  } else if (rank > 0) {
    const int64_t axis = draft.choose.below(rank);
    if (axis < x.rank() && shape[axis] == x.shape()[axis] && draft.choose.chance(0.5))
      shape[axis] = 0;
    if (draft.choose.chance(0.3)) shape[draft.choose.below(rank)] = -1;
  }
  attrs["shape"] = shape;
  x.then(op.id, {}, attrs);
}

void squeeze(Draft& draft, const OpDef& op) {
  const auto has_ones = [](const Shape& shape) { return std::ranges::count(shape, 1) > 0; };
  const auto add_ones = [](Choices& choose, Shape& shape) {
    for (int64_t& dim : shape) dim = choose.chance(0.5) ? 1 : dim;
  };
  const Wire x = draft.operand(op, {.min_rank = 1, .fits = has_ones, .adapt = add_ones});
  Ints axes;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (x.shape()[axis] == 1 && !draft.choose.chance(0.3))
      axes.push_back(draft.written(axis, x.rank()));
  }
  x.then(op.id, {}, axes.empty() ? Attrs() : Attrs{{"axes", axes}});
}

void unsqueeze(Draft& draft, const OpDef& op) {
  const Wire x = with_rank(draft, op, 0, 4);
  const int64_t rank = x.rank() + (draft.choose.chance(0.25) ? 2 : 1);
  Ints axes = count_up(0, rank);
  draft.choose.shuffle(axes);
  axes.resize(rank - x.rank());
  for (int64_t& axis : axes) axis = draft.written(axis, rank);
  x.then(op.id, {}, {{"axes", axes}});
}

void flatten(Draft& draft, const OpDef& op) {
  const Wire x = with_rank(draft, op, 1);
  x.then(op.id, {}, {{"axis", draft.choose.between(-x.rank(), x.rank())}});
}

void transpose(Draft& draft, const OpDef& op) {
  const Wire x = with_rank(draft, op, draft.choose.chance(0.1) ? 1 : 2);
  const Ints perm = draw_permutation(draft.choose, x.rank());
  x.then(op.id, {}, draft.choose.chance(0.1) ? Attrs() : Attrs{{"perm", perm}});
}

void expand(Draft& draft, const OpDef& op) {
  const Wire source = with_rank(draft, op, 0);
  int64_t spare = spare_for(draft, source);
  Shape shape = source.shape();
  if (source.rank() < 5 && draft.choose.chance(0.5)) shape.insert(shape.begin(), 1);
  for (int64_t& dim : shape) {
    if (dim != 1) {
      dim = draft.choose.chance(0.3) ? 1 : dim;  // The operand's own dim wins over a 1.
    } else {
      spare /= dim = draw_dim(draft.choose, spare);
    }
  }
  source.then(op.id, {}, {{"shape", shape}});
}

void tile(Draft& draft, const OpDef& op) {
  const Wire x = with_rank(draft, op, 1);
  int64_t spare = spare_for(draft, x);
  Ints repeats(x.rank());
  for (int64_t& count : repeats)
    spare /= count = draft.choose.between(1, std::min<int64_t>(spare, 4));
  draft.choose.shuffle(repeats);
  x.then(op.id, {}, {{"repeats", repeats}});
}

void slice(Draft& draft, const OpDef& op) {
  Choices& choose = draft.choose;
  const Wire x = with_rank(draft, op, 1);
  const Ints axes = some_axes(draft, x.rank());
  Ints starts;
  Ints ends;
  Ints steps;
  for (const int64_t axis : axes) {
    const int64_t dim = x.shape()[resolve_axis(axis, x.rank())];
    const int64_t step =
        draft.plan().opset >= 10 ? choose.one_of<int64_t>({1, 1, 1, 2, -1, -1, -2, 3}) : 1;
    const int64_t first = choose.between(0, dim / 2);
    const int64_t past =
        choose.chance(0.4)
            ? dim
            : choose.between(std::min(first + (draft.plan().allows_empty ? 0 : 1), dim), dim);
    const int64_t start = step > 0 ? first : past - 1;
    const int64_t end = step > 0 ? past : first - 1;
    starts.push_back(choose.chance(0.3) ? start - dim : start);
    ends.push_back(end < 0 || (end < dim && choose.chance(0.3)) ? end - dim : end);
    if ((end < 0 || end == dim) && choose.chance(0.5))
      ends.back() = step > 0 ? INT64_MAX : INT64_MIN;
    steps.push_back(step);
  }
  Attrs attrs{{"starts", starts}, {"ends", ends}, {"axes", axes}};
  if (steps != Ints(steps.size(), 1)) attrs["steps"] = steps;
  x.then(op.id, {}, attrs);
}

void split(Draft& draft, const OpDef& op) {
  const Wire x = draft.operand(op, {.min_rank = 1});
  const int64_t axis = draft.any_axis(x);
  const int64_t dim = x.shape()[resolve_axis(axis, x.rank())];
  const int64_t parts = std::min(dim, draft.choose.between(2, 3));
  Attrs attrs{{"axis", axis}};
  const bool last_is_left = (dim + parts - 1) / parts * (parts - 1) < dim;
  if (last_is_left && draft.choose.chance(0.4)) {
    attrs["num_outputs"] = parts;
  } else {
    Ints sizes(parts, 1);
    for (int64_t left = dim - parts; left > 0;) {
      const int64_t share = draft.choose.between(1, left);
      sizes[draft.choose.below(parts)] += share;
      left -= share;
    }
    attrs["split"] = sizes;
  }
  x.then(op.id, {}, attrs);
}

void concat(Draft& draft, const OpDef& op) {
  Wires parts{with_rank(draft, op, 1)};
  TensorType type = parts[0].type();
  const int64_t axis = draft.choose.below(type.rank());
  const int64_t own = type.shape[axis];
  const auto count = draft.choose.one_of<size_t>({2, 2, 2, 3, 1});
  while (parts.size() < count) {
    type.shape[axis] = draft.choose.chance(0.5) ? own : draw_dim(draft.choose, own + 1);
    if (draft.plan().allows_empty && draft.choose.chance(0.3)) type.shape[axis] = 0;
    parts.push_back(draft.exactly(type));
  }
  draft.choose.shuffle(parts);
  parts[0].then(op.id, {parts.begin() + 1, parts.end()},
                {{"axis", draft.written(axis, type.rank())}});
}

void pad(Draft& draft, const OpDef& op) {
  Choices& choose = draft.choose;
  const Wire x = draft.operand(op, {.min_rank = 1});
  Attrs attrs;
  if (choose.chance(0.6)) maybe_set(draft, op, attrs, "mode");
  const std::string mode = attrs.contains("mode") ? to_string(attrs["mode"]) : "constant";
  const bool names_axes = draft.plan().opset >= 18 && choose.chance(0.25);
  const Ints axes = names_axes ? some_axes(draft, x.rank()) : count_up(0, x.rank());
  Ints pads(2 * axes.size());
  for (size_t side = 0; side < pads.size(); ++side) {
    const int64_t dim = x.shape()[resolve_axis(axes[side % axes.size()], x.rank())];
    if (!choose.chance(1.0 / static_cast<double>(axes.size() + 1) + 0.15)) continue;
    // Compilers agree only on a reflection or a wrap that stays within the data.
    const int64_t most = mode == "reflect" ? dim - 1 : dim;
    pads[side] = std::min(choose.between(1, 3), mode == "constant" || mode == "edge" ? 3 : most);
    if (mode == "constant" && dim > 2 && choose.chance(0.25)) pads[side] = -1;
  }
  attrs["pads"] = pads;
  if (names_axes) attrs["axes"] = axes;
  const bool has_value = mode == "constant" && draft.plan().opset >= 11 && choose.chance(0.5);
  x.then(op.id, {has_value ? draft.parameter({x.dtype(), {}}) : Wire()}, attrs);
}

void trilu(Draft& draft, const OpDef& op) {
  const Wire x = with_rank(draft, op, 2);
  Attrs attrs;
  maybe_set(draft, op, attrs, "upper");
  if (draft.choose.chance(0.6)) attrs["k"] = draft.choose.between(-3, 3);
  x.then(op.id, {}, attrs);
}

void rearrange_blocks(Draft& draft, const OpDef& op) {
  static constexpr auto kChannelsDivide = [](const Shape& s, int64_t b) {
    return s[1] % (b * b) == 0;
  };
  static constexpr auto kImageDivides = [](const Shape& s, int64_t b) {
    return s[2] % b == 0 && s[3] % b == 0;
  };
  const bool to_space = op.id == Op::DepthToSpace;
  Need need{.min_rank = 4, .max_rank = 4, .fits = [](const Shape& s) {
              return kImageDivides(s, 2) || kImageDivides(s, 3);
            }};
  if (to_space) {
    need.fits = [](const Shape& s) { return kChannelsDivide(s, 2) || kChannelsDivide(s, 3); };
    need.adapt = [](Choices& choose, Shape& s) {
      const int64_t area = choose.one_of({4, 9});
      s[1] = area * std::max(s[1] / area, choose.between(1, 2));
      s[0] = std::max<int64_t>(s[0] / area, 1);
    };
  }
  const Wire x = draft.operand(op, need);
  Ints blocks;
  for (const int64_t block : {2, 3, 4}) {
    if (to_space ? kChannelsDivide(x.shape(), block) : kImageDivides(x.shape(), block))
      blocks.push_back(block);
  }
  Attrs attrs{{"blocksize", blocks.empty() ? 1 : draft.choose.one_of(blocks)}};
  maybe_set(draft, op, attrs, "mode");
  x.then(op.id, {}, attrs);
}

void resize(Draft& draft, const OpDef& op) {
  Choices& choose = draft.choose;
  const Wire x = draft.operand(op, {.dtypes = kNumbers, .min_rank = 1, .max_rank = 5});
  Attrs attrs;
  if (is_float(x.dtype())) maybe_set(draft, op, attrs, "mode");
  maybe_set(draft, op, attrs, "coordinate_transformation_mode");
  maybe_set(draft, op, attrs, "nearest_mode");
  Reals scales(x.rank(), 1);
  Ints sizes = x.shape();
  for (int64_t axis = std::max<int64_t>(x.rank() - 2, 0); axis < x.rank(); ++axis) {
    // With these scales the size comes out the same in f32 and in f64.
    const double scale = choose.one_of({2.0, 1.0, 0.5, 1.5, 0.75, 3.0, 1.25});
    if (scale * static_cast<double>(sizes[axis]) >= 1) scales[axis] = scale;
    sizes[axis] = std::max<int64_t>(
        std::llround(scale * static_cast<double>(sizes[axis])) + choose.between(-1, 1), 1);
  }
  const Operation settled(op, attrs);
  const bool crops = settled.choice("coordinate_transformation_mode") == "tf_crop_and_resize";
  if (settled.choice("mode") != "nearest" && !crops && choose.chance(0.4))
    maybe_set(draft, op, attrs, "antialias");
  if (settled.choice("mode") == "cubic") {
    maybe_set(draft, op, attrs, "exclude_outside");
    if (choose.chance(0.3)) attrs["cubic_coeff_a"] = -0.5;
  }
  if (crops) {
    Reals region(2 * x.rank(), 1);
    std::fill_n(region.begin(), x.rank(), 0);
    region[x.rank() - 1] = choose.one_of({0.25, -0.25, 0.0});
    region.back() = choose.one_of({0.75, 1.25});
    attrs.insert({{"roi", region}, {"extrapolation_value", choose.one_of({0.0, 2.0})}});
  }
  const bool by_sizes = crops || choose.chance(0.5);
  if (!crops && draft.plan().opset >= 18 && x.rank() >= 2 && choose.chance(0.25)) {
    const auto first = x.rank() - choose.between(1, 2);
    attrs["axes"] = count_up(first, x.rank());
    sizes.erase(sizes.begin(), sizes.begin() + first);
    scales.erase(scales.begin(), scales.begin() + first);
    if (by_sizes) maybe_set(draft, op, attrs, "keep_aspect_ratio_policy");
  }
  if (by_sizes) {
    attrs["sizes"] = sizes;
  } else {
    attrs["scales"] = scales;
  }
  x.then(op.id, {}, attrs);
}

}  // namespace

Rules::Part movement() {
  return {"fuzz/rules/movement.cpp",
          {{{Op::Reshape}, reshape},
           {{Op::Squeeze}, squeeze},
           {{Op::Unsqueeze}, unsqueeze},
           {{Op::Flatten}, flatten},
           {{Op::Transpose}, transpose},
           {{Op::Expand}, expand},
           {{Op::Tile}, tile},
           {{Op::Slice}, slice},
           {{Op::Split}, split},
           {{Op::Concat}, concat},
           {{Op::Pad}, pad},
           {{Op::Trilu}, trilu},
           {{Op::DepthToSpace, Op::SpaceToDepth}, rearrange_blocks},
           {{Op::Resize}, resize}}};
}

}  // namespace tgauge::rules
