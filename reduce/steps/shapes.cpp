#include <algorithm>
#include <numeric>
#include <set>

#include "reduce/steps/steps.h"

namespace tgauge::reduction {
namespace {

/// Keeps `count` of the `length` positions along an axis, from `start` on.
struct Crop {
  int64_t length;
  int64_t start;
  int64_t count;
};

using AxisFilter = std::function<bool(ValueId leaf, int64_t axis, int64_t rank)>;

Tensor cropped(const Tensor& tensor, int64_t axis, const Crop& crop) {
  Shape shape = tensor.shape();
  const int64_t inner = element_count(shape, axis + 1, std::ssize(shape));
  Ints positions;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const int64_t coordinate = i / inner % crop.length;
    if (coordinate >= crop.start && coordinate < crop.start + crop.count) positions.push_back(i);
  }
  shape[axis] = crop.count;
  return tensor.picked(std::move(shape), positions);
}

/// A shape like `old` that holds `size` elements: each dim keeps what it can.
Shape refitted(Shape old, int64_t size) {
  if (old.empty()) return size == 1 ? old : Shape{size};
  for (size_t axis = 0; axis + 1 < old.size(); ++axis) {
    old[axis] = std::max<int64_t>(std::gcd(old[axis], size), 1);
    size /= old[axis];
  }
  old.back() = size;
  return old;
}

/// Makes the attributes that spell out shapes follow a crop.
Operation follow_crop(const Graph& graph, const Node& node, const Call& call, const Crop& crop) {
  Attrs attrs = node.op.attrs();
  Shape result = graph.type(node.results.front()).shape;
  const Shape before = result;
  std::ranges::replace(result, crop.length, crop.count);
  const bool operand_changed = call.shape() != graph.type(node.operands.front()).shape;
  if (node.op.is(Op::Reshape) && operand_changed) {
    attrs["shape"] =
        element_count(result) == call.type().size() ? result : refitted(before, call.type().size());
  }
  if (node.op.is(Op::Expand) && operand_changed) attrs["shape"] = result;
  if (attrs.contains("split") &&
      call.shape()[call.axis()] != graph.type(node.operands.front()).shape[call.axis()]) {
    attrs.erase("split");
    attrs["num_outputs"] = std::ssize(node.results);
  }
  return Operation(node.op.def(), std::move(attrs));
}

bool try_crops(Search& search, int64_t length, const AxisFilter& applies) {
  const int64_t half = length / 2;
  std::vector<Crop> crops = {{length, 0, 1}, {length, 0, half}, {length, half, length - half}};
  // A long axis that can't be halved would otherwise shrink by one element a check.
  for (int64_t less = length / 8; less > 2; less /= 4) crops.push_back({length, 0, length - less});
  crops.insert(crops.end(),
               {{length, 0, length - 1}, {length, 1, length - 1}, {length, 0, length - 2}});
  return std::ranges::any_of(crops, [&](const Crop& crop) {
    const auto crop_leaf = [&](ValueId id, Tensor data) {
      const int64_t rank = data.type().rank();
      for (int64_t axis = 0; axis < rank; ++axis) {
        if (data.shape()[axis] == length && applies(id, axis, rank))
          data = cropped(data, axis, crop);
      }
      return data;
    };
    const auto refit = [&](const Node& node, const Call& call) {
      return follow_crop(search.graph(), node, call, crop);
    };
    return crop.count > 0 &&
           search.attempt([&] { return rebuilt(search.graph(), crop_leaf, refit); });
  });
}

/// Crops axes of one length together, as they are probably tied: all of them, those that
/// broadcasting lines up, two in different tensors, and then one alone.
bool crop_something(Search& search, int64_t length) {
  std::vector<std::pair<ValueId, int64_t>> axes;
  std::set<int64_t> places_from_back;
  for (const ValueId id : search.graph().leaves()) {
    const Shape& shape = search.graph().type(id).shape;
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      if (shape[axis] != length) continue;
      axes.emplace_back(id, axis);
      places_from_back.insert(std::ssize(shape) - axis);
    }
  }
  if (axes.empty()) return false;
  if (try_crops(search, length, [](ValueId, int64_t, int64_t) { return true; })) return true;
  for (const int64_t place : places_from_back) {
    if (try_crops(search, length,
                  [&](ValueId, int64_t axis, int64_t rank) { return rank - axis == place; }))
      return true;
  }
  constexpr size_t kMostAxesToPair = 12;
  for (size_t first = 0; first < axes.size(); ++first) {
    for (size_t second = first; second < (axes.size() <= kMostAxesToPair ? axes.size() : first + 1);
         ++second) {
      if (second != first && axes[first].first == axes[second].first) continue;
      const auto either = [&](ValueId id, int64_t axis, int64_t) {
        return std::pair(id, axis) == axes[first] || std::pair(id, axis) == axes[second];
      };
      if (try_crops(search, length, either)) return true;
    }
  }
  return false;
}

/// Makes the attributes that list or name axes follow the loss of one, `place` from the back.
Operation follow_axis_loss(const Graph& graph, const Node& node, const Call& call, int64_t place) {
  const int64_t rank = graph.type(node.operands.front()).rank();
  if (call.rank() == rank) return node.op;
  const int64_t lost = rank - place;
  const auto moved = [&](int64_t axis) {
    const int64_t front = axis < 0 ? axis + rank : axis;
    return front > lost ? front - 1 : front;
  };
  Attrs attrs = node.op.attrs();
  for (auto& [name, value] : attrs) {
    if (name == "axis") value = moved(std::get<int64_t>(value));
    auto* list = std::get_if<Ints>(&value);
    if (list == nullptr) continue;
    if (name == "perm" ||
        (name == "axes" && !attrs.contains("starts") && !attrs.contains("pads"))) {
      std::erase_if(*list, [&](int64_t axis) { return axis == lost || axis == lost - rank; });
    }
    if (name == "perm" || name == "axes") std::ranges::transform(*list, list->begin(), moved);
    if (name == "repeats") list->erase(list->begin() + lost);
    if (name == "pads" && std::ssize(*list) == 2 * rank) {
      list->erase(list->begin() + rank + lost);
      list->erase(list->begin() + lost);
    }
  }
  return Operation(node.op.def(), std::move(attrs));
}

}  // namespace

void shrink_dims(Search& search) {
  // Lengths only fall, so going down through them meets each new one too.
  for (int64_t below = INT64_MAX; below > 2;) {
    int64_t length = 0;
    for (const ValueId id : search.graph().leaves()) {
      for (const int64_t dim : search.graph().type(id).shape)
        length = dim < below ? std::max(length, dim) : length;
    }
    if (length < 2 || !crop_something(search, length)) below = length;
  }
}

void drop_unit_axes(Search& search) {
  for (int64_t place = limits::kRank; place > 0; --place) {
    const auto squeeze = [&](ValueId, const Tensor& data) {
      Shape shape = data.shape();
      if (std::ssize(shape) >= place && *(shape.end() - place) == 1)
        shape.erase(shape.end() - place);
      return data.reshaped(std::move(shape));
    };
    const auto refit = [&](const Node& node, const Call& call) {
      return follow_axis_loss(search.graph(), node, call, place);
    };
    search.attempt([&] { return rebuilt(search.graph(), squeeze, refit); });
  }
}

}  // namespace tgauge::reduction
