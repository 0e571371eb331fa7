#include "lowering/kernels/kernel_builder.h"

#include <fmt/core.h>

#include <utility>

#include "lowering/loops/traversal.h"
#include "lowering/splat.h"

namespace tgauge::loops {

Point joined(Point front, const Point& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Point unbroadcast(const Point& point, const Shape& shape) {
  Point source(point.end() - std::ssize(shape), point.end());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) source[axis] = index(0);
  }
  return source;
}

KernelBuilder::KernelBuilder(const Graph& graph, const Node& node,
                             const std::vector<BufferId>& buffers, Program& program,
                             const LoweringOptions& options)
    : graph_(graph),
      node_(node),
      call_(graph.call(node)),
      buffers_(buffers),
      program_(program),
      options_(options) {}

std::vector<BufferId> KernelBuilder::buffers_of(const ValueIds& ids) const {
  std::vector<BufferId> found;
  found.reserve(ids.size());
  for (const ValueId id : ids) found.push_back(buffers_[index_of(id)]);
  return found;
}

BufferId KernelBuilder::temporary(std::string_view suffix, const TensorType& type) {
  return program_.allocate(program_.buffer(result_buffer()).name + std::string(suffix), type,
                           row_major_strides(type.shape));
}

Expr KernelBuilder::load(int64_t operand, Point point) const {
  const ValueId id = node_.operands[operand];
  if (const std::optional<Tensor> element = splat_of(graph_, id)) return literal(*element);
  return load(buffers_[index_of(id)], std::move(point));
}

Block KernelBuilder::block_of(const std::function<void()>& body) {
  Block outer = std::exchange(block_, {});
  body();
  return std::exchange(block_, std::move(outer));
}

void KernelBuilder::loops(std::string_view prefix, const Shape& shape,
                          const std::function<void(const Point&)>& body) {
  Block nest = nest_over(shape, result_buffer(), prefix,
                         [&](const Point& point) { return block_of([&] { body(point); }); });
  std::ranges::move(nest, std::back_inserter(block_));
}

void KernelBuilder::when_all(const Exprs& conditions, const std::function<void()>& body) {
  if (conditions.empty()) return body();
  Block block = block_of(body);
  block_.push_back({If{all_of(conditions), std::move(block)}});
}

void KernelBuilder::fill(const std::function<Expr(const Point&)>& element) {
  loops("i", result().shape, [&](const Point& point) { store(point, element(point)); });
}

void KernelBuilder::add_loop_program(Block statements) {
  std::ranges::move(statements, std::back_inserter(block_));
  holds_loop_program_ = true;
}

Kernel KernelBuilder::finish() && {
  return {fmt::format("{} ({})", printable(program_.buffer(result_buffer()).name), op().name()),
          {result_buffer()},
          std::move(block_),
          holds_loop_program_};
}

}  // namespace tgauge::loops
