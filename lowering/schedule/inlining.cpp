#include <algorithm>

#include "lowering/schedule/steps.h"

namespace tgauge::loops {
namespace {

/// An expression that is read twice doubles at every link of a chain.
constexpr int64_t kLongestExpression = 400;
/// Computing a value again for each read is allowed up to this factor, or this much work in all.
constexpr double kMostRecomputation = 4;
constexpr double kNegligibleWork = 1e6;

int64_t length_of(const Expr& expr) {
  int64_t length = 0;
  for_each_part(expr, [&](const Expr&) { ++length; });
  return length;
}

/// The one store of a kernel that is a formula for each element, or null.
const Store* formula_of(const Program& program, const Kernel& kernel) {
  const Block* block = &kernel.body;
  double elements = 1;
  for (; block->size() == 1 && block->front().as<For>() != nullptr;
       block = &block->front().as<For>()->body)
    elements *= static_cast<double>(block->front().as<For>()->extent);
  const Store* store = block->size() == 1 ? block->front().as<Store>() : nullptr;
  if (store == nullptr || store->combine) return nullptr;
  return elements == static_cast<double>(program.buffer(store->element.buffer).type.size())
             ? store
             : nullptr;
}

/// Puts the formula in the place of each read of its buffer.
ExprChange inlining(const Store& formula) {
  return [&formula](const Expr& expr) {
    const auto* read = expr.as<Element>();
    if (read == nullptr || read->buffer != formula.element.buffer) return expr;
    std::map<LoopId, Expr> counters;
    for (size_t axis = 0; axis < read->indices.size(); ++axis) {
      for (const auto& [loop, factor] : formula.element.indices[axis].as<Affine>()->coefficients)
        counters.emplace(loop, read->indices[axis]);
    }
    return changed(formula.value, substitution(std::move(counters)));
  };
}

bool has_long_expression(const Block& block) {
  return std::ranges::any_of(block, [](const Stmt& stmt) {
    if (const auto* loop = stmt.as<For>()) return has_long_expression(loop->body);
    if (const auto* branch = stmt.as<If>())
      return length_of(branch->condition) > kLongestExpression || has_long_expression(branch->body);
    return length_of(stmt.as<Store>()->result()) > kLongestExpression;
  });
}

}  // namespace

MaybeRefusal inline_producer(Program& program, const Step& step, const LoweringOptions& options) {
  const std::optional<Home> home = home_of(program, step.at);
  if (!home) return no_kernel(program, step.at);
  const Store* formula = formula_of(program, program.kernels[home->kernel]);
  if (formula == nullptr) return refuse("it isn't one formula for each element");
  const Buffer& buffer = program.buffer(home->owner);

  std::map<size_t, Block> bodies;
  double reads = 0;
  bool is_viewed = false;
  for (size_t later = home->kernel + 1; later < program.kernels.size(); ++later) {
    const Block& body = program.kernels[later].body;
    bool is_read = false;
    for_each_element(body, [&](const Element& element) {
      if (program.buffer(element.buffer).storage == buffer.storage)
        (element.buffer == home->owner ? is_read : is_viewed) = true;
    });
    if (!is_read) continue;
    for (const Access& access : accesses_in(body))
      reads += access.buffer() == home->owner ? iterations(access.loops) : 0;
    bodies[later] = changed(body, inlining(*formula));
    if (has_long_expression(bodies[later]))
      return refuse("an expression would have more than {} parts", kLongestExpression);
  }
  if (bodies.empty())
    return refuse("no kernel reads it{}", is_viewed ? ", except through a view" : "");
  const double times = reads / static_cast<double>(buffer.type.size());
  if (times > kMostRecomputation &&
      reads * static_cast<double>(length_of(formula->value)) > kNegligibleWork)
    return refuse("each element would be computed {:.0f} times", times);

  for (auto& [kernel, body] : bodies) program.kernels[kernel].body = std::move(body);
  if (options.fault == Fault::InlineForgetsViews) is_viewed = false;
  if (!is_viewed && !program.is_output(buffer.storage))
    program.kernels.erase(program.kernels.begin() + static_cast<ptrdiff_t>(home->kernel));
  return std::nullopt;
}

}  // namespace tgauge::loops
