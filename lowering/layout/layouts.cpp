#include "lowering/layout/layouts.h"

#include <fmt/core.h>

#include <algorithm>

#include "lowering/schedule/apply.h"

namespace tgauge::loops {
namespace {

/// More would only waste memory.
constexpr int64_t kLongestRowMultiple = 64;

struct Layout {
  /// The outermost axis first.
  Ints order;
  int64_t row_multiple = 1;
};

/// Gives the reason if it refuses.
std::string change(Layout& layout, const Step& step) {
  const int64_t rank = std::ssize(layout.order);
  if (step.kind == StepKind::Layout) {
    if (!std::ranges::is_permutation(step.sizes, layout.order))
      return fmt::format("the order must name each of {} axes once", rank);
    layout.order = step.sizes;
  } else if (step.kind == StepKind::ChannelsLast) {
    if (rank < 3) return "it has no axes after its channels";
    layout.order = count_up(0, rank);
    std::rotate(layout.order.begin() + 1, layout.order.begin() + 2, layout.order.end());
  } else {
    if (rank < 2) return "it has no rows";
    if (step.sizes[0] > kLongestRowMultiple)
      return fmt::format("rows are padded to a multiple of at most {}", kLongestRowMultiple);
    layout.row_multiple = step.sizes[0];
  }
  return "";
}

}  // namespace

std::map<ValueId, Ints> chosen_layouts(const Graph& graph, const std::vector<std::string>& names,
                                       const LoweringOptions& options) {
  std::map<ValueId, Layout> layouts;
  for (const Step& step : options.steps) {
    const Part part = part_of(step.kind);
    if (part.stage != Stage::Layouts || !options.enables(part)) continue;
    const auto named = std::ranges::find(names, step.at);
    if (named == names.end()) {
      options.note(part, step, "there is no such value");
      continue;
    }
    const auto id = static_cast<ValueId>(named - names.begin());
    Layout layout = layouts.contains(id) ? layouts[id] : Layout{count_up(0, graph.type(id).rank())};
    std::string refusal = change(layout, step);
    if (refusal.empty()) layouts[id] = std::move(layout);
    options.note(part, step, std::move(refusal));
  }

  std::map<ValueId, Ints> strides;
  for (const auto& [id, layout] : layouts)
    strides[id] = strides_for(graph.type(id).shape, layout.order, layout.row_multiple);
  return strides;
}

Tensor laid_out(const Tensor& data, const Buffer& buffer, int64_t size, Fault fault) {
  if (buffer.is_dense() && size == data.size()) return data;
  const int64_t width = byte_size(data.dtype());
  std::string bytes(size * width, '\0');
  for (int64_t i = 0; i < data.size(); ++i) {
    const int64_t position = fault == Fault::ConstantNotRelaid ? i : buffer.position(i);
    data.bytes().copy(&bytes[position * width], width, i * width);
  }
  return {{data.dtype(), {size}}, std::move(bytes)};
}

}  // namespace tgauge::loops
