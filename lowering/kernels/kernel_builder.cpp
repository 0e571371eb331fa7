#include "lowering/kernels/kernel_builder.h"

#include <utility>

#include "ir/graph/printer.h"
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

KernelBuilder::KernelBuilder(const Graph& graph, NodeId node, const LoweringOptions& options)
    : graph_(graph),
      id_(node),
      node_(graph.nodes()[index_of(node)]),
      call_(graph.call(node_)),
      options_(options),
      kernel_{.label = describe_node(index_of(node), node_.op.name(), node_.name)} {}

Expr KernelBuilder::load(int64_t operand, Point point) const {
  const ValueId id = node_.operands[operand];
  if (const std::optional<Tensor> element = splat_of(graph_, id)) return literal(*element);
  return {call_.dtype(operand), {Element{buffer_of(id), std::move(point)}}};
}

Expr KernelBuilder::load_result(Point point) const {
  return {result().dtype, {Element{buffer_of(node_.results.front()), std::move(point)}}};
}

void KernelBuilder::store(Point point, Expr value) {
  Element element{buffer_of(node_.results.front()), std::move(point)};
  kernel_.body.push_back({Store{std::move(element), std::move(value)}});
}

Expr KernelBuilder::local(Expr value) {
  Expr variable(value.dtype(), {Local{static_cast<LocalId>(kernel_.locals.size())}});
  kernel_.locals.push_back(value.dtype());
  assign(variable, std::move(value));
  return variable;
}

void KernelBuilder::assign(const Expr& local, Expr value) {
  kernel_.body.push_back({Assign{local.as<Local>()->id, std::move(value)}});
}

Block KernelBuilder::block_of(const std::function<void()>& body) {
  Block outer = std::exchange(kernel_.body, {});
  body();
  return std::exchange(kernel_.body, std::move(outer));
}

void KernelBuilder::loop(int64_t extent, const std::function<void(const Expr&)>& body) {
  // A loop that is left out still takes its number, so that the others keep theirs.
  const LoopId id{id_, next_loop_++};
  if (extent == 1) return body(index(0));
  if (extent == 0) return;
  Block block = block_of([&] { body(counter(id)); });
  if (!block.empty()) kernel_.body.push_back({For{id, extent, std::move(block)}});
}

void KernelBuilder::loops(const Shape& shape, const std::function<void(const Point&)>& body) {
  Point point;
  const std::function<void()> descend = [&] {
    if (point.size() == shape.size()) return body(point);
    loop(shape[point.size()], [&](const Expr& position) {
      point.push_back(position);
      descend();
    });
  };
  descend();
}

void KernelBuilder::when_all(const Exprs& conditions, const std::function<void()>& body) {
  if (conditions.empty()) return body();
  Expr all = conditions.front();
  for (size_t i = 1; i < conditions.size(); ++i) all = compute(Opcode::And, {all, conditions[i]});
  Block block = block_of(body);
  kernel_.body.push_back({If{std::move(all), std::move(block)}});
}

void KernelBuilder::fill(const std::function<Expr(const Point&)>& element) {
  loops(result().shape, [&](const Point& point) { store(point, element(point)); });
}

}  // namespace tgauge::loops
