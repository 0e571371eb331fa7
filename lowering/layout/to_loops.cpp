#include "lowering/layout/to_loops.h"

#include "lowering/kernels/kernels.h"
#include "lowering/layout/layouts.h"
#include "lowering/layout/views.h"
#include "lowering/loops/traversal.h"

namespace tgauge {
namespace {

using namespace loops;

class ProgramBuilder {
 public:
  ProgramBuilder(const Graph& graph, const LoweringOptions& options)
      : graph_(graph),
        options_(options),
        names_(value_names(graph)),
        layouts_(chosen_layouts(graph, names_, options)),
        buffers_(names_.size()),
        is_output_(names_.size()),
        program_{.may_fuse_multiply_add = options.contract.allows(Term::ExcessPrecision),
                 .may_flush = options.contract.may_flush()} {
    for (const ValueId id : graph.outputs()) is_output_[index_of(id)] = true;
  }

  Program build() && {
    for (const ValueId id : graph_.inputs()) add_input(id);
    for (const ValueId id : graph_.constants()) add_constant(id);
    for (const Node& node : graph_.nodes()) add_node(node);
    for (const ValueId id : graph_.outputs()) {
      const BufferId own = buffer_of(id);
      program_.outputs.push_back(program_.fills_storage(own) ? own : dense_copy(own, id));
    }
    return std::move(program_);
  }

 private:
  BufferId& buffer_of(ValueId id) { return buffers_[index_of(id)]; }
  const std::string& name_of(ValueId id) const { return names_[index_of(id)]; }

  BufferId allocate(ValueId id, std::string_view suffix = "", Role role = Role::Result) {
    const TensorType& type = graph_.type(id);
    const auto chosen = layouts_.find(id);
    return program_.allocate(
        name_of(id) + std::string(suffix), type,
        chosen != layouts_.end() ? chosen->second : row_major_strides(type.shape), role);
  }

  BufferId copy(BufferId from, BufferId to) {
    const Buffer& target = program_.buffer(to);
    Block body = nest_over(target.type.shape, to, "i", [&](const Point& point) {
      return Block{{Store{{to, point}, program_.load(from, point)}}};
    });
    if (!body.empty())
      program_.kernels.push_back({printable(target.name) + " (copy)", {to}, std::move(body)});
    return to;
  }

  BufferId dense_copy(BufferId from, ValueId user) {
    const TensorType type = program_.buffer(from).type;
    return copy(from,
                program_.allocate(name_of(user) + ".dense", type, row_major_strides(type.shape)));
  }

  /// The caller's inputs are dense, so one with another layout is packed first.
  void add_input(ValueId id) {
    const TensorType& type = graph_.type(id);
    const BufferId given =
        program_.allocate(name_of(id), type, row_major_strides(type.shape), Role::Input);
    program_.inputs.push_back(given);
    buffer_of(id) = layouts_.contains(id) ? copy(given, allocate(id, kPackedSuffix)) : given;
  }

  void add_constant(ValueId id) {
    buffer_of(id) = allocate(id, "", Role::Constant);
    Storage& storage = program_.storages.back();
    storage.data = laid_out(graph_.data(id), program_.buffers.back(), storage.size, options_.fault);
  }

  void add_node(const Node& node) {
    const ValueId result = node.results.front();
    if (node.op.def().primitive && graph_.type(result).size() == 0) {
      buffer_of(result) = allocate(result);
    } else if (node.op.is(Op::Reshape)) {
      add_reshape(node);
    } else if (!add_view(node)) {
      for (const ValueId id : node.results) buffer_of(id) = allocate(id);
      KernelBuilder kernel(graph_, node, buffers_, program_, options_);
      kernels().at(node.op.def())(kernel);
      program_.kernels.push_back(std::move(kernel).finish());
    }
  }

  bool add_view(const Node& node) {
    const ValueId result = node.results.front();
    if (is_output_[index_of(result)] || layouts_.contains(result) || !is_view(node.op) ||
        !options_.enables(kViews)) {
      return false;
    }
    Buffer view = viewed(program_.buffer(buffer_of(node.operands.front())), graph_.call(node),
                         graph_.type(result), options_.fault);
    view.name = name_of(result);
    buffer_of(result) = program_.add(std::move(view));
    options_.note(kViews);
    return true;
  }

  void add_reshape(const Node& node) {
    const ValueId result = node.results.front();
    const Shape& shape = graph_.type(result).shape;
    const BufferId source = buffer_of(node.operands.front());
    std::optional<Buffer> view = reshaped(program_.buffer(source), shape, options_.fault);
    if (!view) view = reshaped(program_.buffer(dense_copy(source, result)), shape, options_.fault);
    view->name = name_of(result);
    const BufferId own = program_.add(std::move(*view));
    buffer_of(result) =
        layouts_.contains(result) ? copy(own, allocate(result, kPackedSuffix)) : own;
  }

  const Graph& graph_;
  const LoweringOptions& options_;
  std::vector<std::string> names_;
  std::map<ValueId, Ints> layouts_;
  std::vector<BufferId> buffers_;
  std::vector<bool> is_output_;
  Program program_;
};

}  // namespace

Program to_loops(const Graph& graph, const LoweringOptions& options) {
  return ProgramBuilder(graph, options).build();
}

}  // namespace tgauge
