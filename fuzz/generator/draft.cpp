#include "fuzz/generator/draft.h"

#include <algorithm>
#include <utility>

#include "ir/base/error.h"
#include "ir/graph/rewriter.h"
#include "ir/ops/disputes.h"

namespace tgauge {
namespace {

bool suits(const Shape& shape, const Need& need) {
  return std::ssize(shape) >= need.min_rank && std::ssize(shape) <= need.max_rank &&
         (need.may_be_empty || element_count(shape) > 0) &&
         (need.fits == nullptr || need.fits(shape));
}

/// The size of the two shapes broadcast together, or -1 if they don't fit.
int64_t joint_size(const Shape& a, const Shape& b) {
  int64_t size = 1;
  for (size_t back = 1; back <= std::max(a.size(), b.size()); ++back) {
    const int64_t x = back <= a.size() ? a[a.size() - back] : 1;
    const int64_t y = back <= b.size() ? b[b.size() - back] : 1;
    if (x != y && x != 1 && y != 1) return -1;
    size *= x == 1 ? y : x;
  }
  return size;
}

auto favourite_shapes(const Plan& plan) {
  if (plan.is_tiled) return &draw_tiles;
  if (plan.is_side_by_side) return &draw_small_shape;
  return plan.equal_dims ? &draw_cube : &draw_shape;
}

/// Without the inputs and constants that changes have left unused. With `shares_constants`, equal
/// constants become one.
Graph tidied(Graph graph, bool shares_constants) {
  const std::vector<int> uses = use_counts(graph);
  const auto is_used = [&](ValueId id) { return uses[index_of(id)] > 0; };
  if (!shares_constants && std::ranges::all_of(graph.leaves(), is_used)) return graph;
  Rewriter rewriter(graph);
  ValueIds distinct;
  for (const ValueId id : graph.constants()) {
    if (!shares_constants || !is_used(id)) continue;
    const auto same = std::ranges::find_if(
        distinct, [&](ValueId other) { return graph.data(other) == graph.data(id); });
    rewriter.replace(id, rewriter[same == distinct.end() ? distinct.emplace_back(id) : *same]);
  }
  for (const Node& node : graph.nodes()) rewriter.copy(node);
  return std::move(rewriter).finish();
}

}  // namespace

Draft::Draft(Choices& choices, const Policy& policy, Plan plan)
    : choose(choices),
      policy_(policy),
      plan_(std::move(plan)),
      evaluation_(builder_.graph(), policy.contract),
      live_dtypes_{plan_.dtype} {}

bool Draft::may_prepare_with(Op op, DType dtype) const {
  return nodes_left() >= 2 && dtypes_of(def_of(op)).contains(dtype);
}

bool Draft::attempt(Tactic tactic, const std::function<void()>& rule) {
  const size_t first_value = graph().values().size();
  const size_t first_node = graph().nodes().size();
  tactic_ = tactic;
  forced_operand_ = kOmitted;
  bool accepted = false;
  try {
    rule();
    accepted = is_allowed(first_node) && accept(first_value, first_node);
  } catch (const InputError&) {  // The op table is the one judge of what is legal.
    accepted = false;
  } catch (const UnsupportedError&) {
    accepted = false;
  } catch (const Undefined&) {
    accepted = false;
  }
  if (!accepted) {
    take_back(first_value);
    evaluation_.fall_back();
  }
  return accepted;
}

void Draft::take_back(size_t first_value) {
  builder_.truncate(first_value);
  std::erase_if(exposed_, [&](ValueId id) { return index_of(id) >= first_value; });
  forced_operand_ = kOmitted;
}

bool Draft::expose(const Wire& x) {
  if (plan_.may_expose) exposed_.push_back(x.id());
  return plan_.may_expose;
}

int64_t Draft::option(int64_t count) {
  if (!variant_) return choose.below(count);
  const auto digit = static_cast<int64_t>(*variant_ % count);
  *variant_ /= count;
  return digit;
}

bool Draft::is_allowed(size_t first_node) const {
  const auto added = std::span(graph().nodes()).subspan(first_node);
  return !added.empty() && nodes_left() >= 0 && std::ranges::all_of(added, [&](const Node& node) {
    const int64_t size = graph().type(node.results[0]).size();
    const auto is_usual = [&](ValueId id) {
      return id == kOmitted || kAnyDType.contains(graph().type(id).dtype);
    };
    if (!policy_.narrow_dtypes && !(std::ranges::all_of(node.operands, is_usual) &&
                                    std::ranges::all_of(node.results, is_usual)))
      return false;
    return plan_.profile.admits(graph(), node) && !dtypes_of(node.op.def()).empty() &&
           !is_broken_in_onnx(graph().call(node), plan_.opset) && size <= room() &&
           (size > 0 || plan_.allows_empty) &&
           estimated_work(graph(), node) <= static_cast<double>(most_work());
  });
}

bool Draft::accept(size_t first_value, size_t first_node) {
  evaluation_.catch_up();
  const auto nodes = std::span(graph().nodes()).subspan(first_node);
  const auto is_used = [&](ValueId id) {
    return std::ranges::any_of(
        nodes, [&](const Node& node) { return std::ranges::count(node.operands, id) > 0; });
  };
  std::vector<Entry> added;
  for (size_t position = first_value; position < graph().values().size(); ++position) {
    const Value& value = graph().values()[position];
    if (value.role == Role::Constant) continue;
    const auto id = static_cast<ValueId>(position);
    Entry& entry = added.emplace_back(id, summarise(evaluation_.expectation(id)));
    entry.dead_end =
        value.role == Role::Result && !is_informative(entry.summary, value.type.dtype, plan_.mode);
    if (entry.dead_end && tactic_ != Tactic::Lenient && !is_used(id)) return false;
  }
  for (const Entry& entry : added) {
    pool_.push_back(entry);
    if (graph().producer(entry.id) != nullptr)
      live_dtypes_ = live_dtypes_ | DTypeSet{graph().type(entry.id).dtype};
  }
  for (const Node& node : nodes) {
    for (const ValueId id : node.operands) {
      const auto entry = std::ranges::lower_bound(pool_, id, {}, &Entry::id);
      if (entry != pool_.end() && entry->id == id) entry->used = true;
    }
  }
  return true;
}

Wire Draft::existing(const std::function<bool(const TensorType&, const Summary&)>& wanted) {
  ValueIds results;
  ValueIds inputs;
  ValueId newest_unused = kOmitted;
  for (const Entry& entry : pool_) {
    if (entry.dead_end || !wanted(graph().type(entry.id), entry.summary)) continue;
    (graph().producer(entry.id) != nullptr ? results : inputs).push_back(entry.id);
    if (!entry.used) newest_unused = entry.id;
  }
  if (tactic_ == Tactic::Deep && newest_unused != kOmitted &&
      !choose.chance(1 - policy_.deepen_chance)) {
    return {builder_, newest_unused};
  }
  // Inputs count as one option together, or the many small ones would take over.
  const int64_t options = std::ssize(results) + (inputs.empty() ? 0 : 1);
  if (options == 0 || tactic_ >= Tactic::Fresh) return {};
  const int64_t chosen = choose.below(options);
  return {builder_, chosen < std::ssize(results) ? results[chosen] : choose.one_of(inputs)};
}

Wire Draft::operand(const OpDef& op, Need need) {
  const DTypeSet dtypes = need.dtypes & dtypes_of(op);
  need.max_rank = std::min(need.max_rank, plan_.profile.max_rank);
  require(!dtypes.empty() && need.min_rank <= need.max_rank, "the profile leaves no operand");
  if (forced_operand_ != kOmitted) {
    require(suits(graph().type(forced_operand_).shape, need), "the chain can't go on");
    return {builder_, std::exchange(forced_operand_, kOmitted)};
  }
  if (plan_.mode == InputMode::Special && !(dtypes & kFloats).empty() && choose.chance(0.5))
    need.domain = Domain::Any;

  // A graph that has shrunk to a few elements gets new data now and then.
  const int64_t least_size = choose.chance(0.25) ? 0 : plan_.tensor_size / 8;
  const Wire found = existing([&](const TensorType& type, const Summary& summary) {
    return dtypes.contains(type.dtype) && suits(type.shape, need) && summary.within(need.domain) &&
           (summary.size >= least_size || summary.size == 0);
  });
  if (found) return found;
  const Wire made = prepared(dtypes, need);
  return made ? made : fresh(dtypes, need);
}

/// Keeps the graph connected by reshaping a value, or by bringing it into the op's domain.
Wire Draft::prepared(DTypeSet dtypes, const Need& need) {
  const Wire source = existing([&](const TensorType& type, const Summary& summary) {
    return dtypes.contains(type.dtype) && summary.size > plan_.tensor_size / 8;
  });
  if (!source) return {};
  if (suits(source.shape(), need)) {
    const Op op = need.domain == Domain::WithinOne ? Op::Sin : Op::Abs;
    return may_prepare_with(op, source.dtype()) ? source.then(op) : Wire();
  }
  if (need.domain != Domain::Any || need.max_rank == 0 ||
      !may_prepare_with(Op::Reshape, source.dtype()))
    return {};
  const int64_t least_rank = std::max<int64_t>(need.min_rank, 1);
  const int64_t rank = choose.between(least_rank, std::min(need.max_rank, least_rank + 1));
  const Shape shape = draw_factors(choose, rank, source.type().size());
  return suits(shape, need) ? source.reshape(shape) : Wire();
}

Wire Draft::fresh(DTypeSet dtypes, const Need& need) {
  const DType dtype = dtypes.contains(plan_.dtype) ? plan_.dtype : choose.one_of(dtypes.members());
  Shape shape;
  for (int tries = 0; tries == 0 || (tries < 20 && !suits(shape, need)); ++tries) {
    const auto rank =
        static_cast<int64_t>(choose.weighted({plan_.tensor_size < 25 ? 1.0 : 0.0, 3, 6, 6, 5, 1}));
    shape = (tries < 4 ? favourite_shapes(plan_) : draw_shape)(
        choose, std::clamp(rank, need.min_rank, need.max_rank), plan_.tensor_size + tries);
    if (need.adapt != nullptr) need.adapt(choose, shape);
  }
  if (need.may_be_empty && plan_.allows_empty && !shape.empty() && choose.chance(0.5)) {
    shape[choose.below(std::ssize(shape))] = 0;
  }
  Tensor elements = data({dtype, std::move(shape)}, need.domain);
  return choose.chance(policy_.constant_operand_chance) ? constant(std::move(elements))
                                                        : input(std::move(elements));
}

Tensor Draft::data(const TensorType& type, Domain domain) {
  const auto echo = std::ranges::find_if(drawn_, [&](const auto& earlier) {
    return earlier.first.dtype() == type.dtype && earlier.first.size() == type.size() &&
           (domain == Domain::Any || earlier.second == domain);
  });
  if (echo != drawn_.end() && choose.chance(policy_.echo_chance))
    return echo->first.reshaped(type.shape);
  Tensor elements = draw_tensor(choose, type, plan_.mode, domain);
  if (plan_.is_tiled && domain == Domain::Any && type.size() > 64 && choose.chance(0.4))
    elements = thinned_out(choose, elements);
  drawn_.emplace_back(elements, domain);
  return elements;
}

int64_t Draft::dim(int64_t limit) {
  if (plan_.is_tiled) return draw_tile_dim(choose, limit);
  if (plan_.equal_dims && !graph().inputs().empty()) {
    const Shape& first = graph().type(graph().inputs().front()).shape;
    if (!first.empty() && first.back() > 0 && first.back() <= limit) return first.back();
  }
  return (plan_.is_side_by_side ? draw_small_dim : draw_dim)(choose, limit);
}

Shape Draft::part_of(const Shape& shape) {
  if (!choose.chance(0.6)) return shape;
  Shape part(shape.begin() + choose.between(0, std::ssize(shape)), shape.end());
  for (int64_t& dim : part) dim = choose.chance(0.35) ? 1 : dim;
  return part;
}

Wire Draft::partner(const Wire& x, Domain domain) {
  const TensorType own = x.type();
  const size_t kind = choose.weighted({3, 4, 3, 0.6});
  if (kind == 3) return x;
  if (kind == 2) return notable(x, domain);
  if (kind == 1) {
    const Wire found = existing([&](const TensorType& type, const Summary& summary) {
      const int64_t size = joint_size(type.shape, own.shape);
      return &type != &graph().type(x.id()) && type.dtype == own.dtype && summary.within(domain) &&
             size >= 0 && size <= room();
    });
    if (found) return found;
  }
  Shape shape = part_of(own.shape);
  // Stretch `x` too: where it has a dim of 1, or in front.
  int64_t spare = plan_.tensor_size / std::max<int64_t>(own.size(), 1);
  for (size_t back = 1; back <= shape.size() && spare > 1; ++back) {
    if (own.shape[own.shape.size() - back] != 1 || !choose.chance(0.6)) continue;
    spare /= shape[shape.size() - back] = choose.chance(0.5) ? spare : draw_dim(choose, spare);
  }
  if (spare > 1 && shape.size() == own.shape.size() &&
      own.rank() < std::min<int64_t>(4, plan_.profile.max_rank)) {
    shape.insert(shape.begin(), choose.chance(0.5) ? spare : draw_dim(choose, spare));
  }
  Tensor elements = data({own.dtype, std::move(shape)}, domain);
  return choose.chance(0.4) ? input(std::move(elements)) : parameter(std::move(elements));
}

Wire Draft::exactly(const TensorType& type, Domain domain) {
  const auto matches = [&](const TensorType& other, const Summary& summary) {
    return other == type && summary.within(domain);
  };
  const Wire found = choose.chance(0.6) ? existing(matches) : Wire();
  return found ? found : parameter(type, domain);
}

Wire Draft::parameter(const TensorType& type, Domain domain) {
  require(type.size() <= most_work() / 3, "a parameter is too large");
  return parameter(data(type, domain));
}

Wire Draft::parameter(Tensor data) {
  return choose.chance(1 - plan_.constant_chance) ? input(std::move(data))
                                                  : constant(std::move(data));
}

Wire Draft::notable(const Wire& x, Domain domain) {
  const Shape shape = choose.chance(0.3) ? part_of(x.shape()) : Shape();
  return constant(Tensor::filled({x.dtype(), shape}, draw_notable(choose, x.dtype(), domain)));
}

std::pair<Graph, Expectations> Draft::finish() && {
  ValueIds outputs;
  Expectations expected;
  for (const Entry& entry : pool_) {
    const bool wanted = !entry.used || std::ranges::count(exposed_, entry.id) > 0;
    if (!wanted || graph().producer(entry.id) == nullptr) continue;
    outputs.push_back(entry.id);
    expected.push_back(evaluation_.expectation(entry.id));
  }
  return {tidied(std::move(builder_).finish(std::move(outputs)), plan_.shares_constants),
          std::move(expected)};
}

}  // namespace tgauge
