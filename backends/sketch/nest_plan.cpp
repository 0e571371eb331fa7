#include "backends/sketch/nest_plan.h"

namespace tgauge::builtin {
namespace {

using namespace loops;

bool moves(const Expr& position, const For& loop) {
  return position.as<Affine>() != nullptr && position.as<Affine>()->coefficient(loop.id) != 0;
}

bool moves(const Access& access, const For& loop) {
  return std::ranges::any_of(access.element->indices,
                             [&](const Expr& position) { return moves(position, loop); });
}

Accesses busiest_statement(const Kernel& kernel) {
  Accesses all = accesses_in(kernel.body);
  const size_t busiest = std::ranges::max(all, {}, [](const Access& access) {
                           return std::pair(access.writes(), iterations(access.loops));
                         }).statement;
  std::erase_if(all, [&](const Access& access) { return access.statement != busiest; });
  return all;
}

/// The same options, with those for which `is_better` holds in front.
template <class Option, class Test>
std::vector<Option> preferring(const std::vector<Option>& options, const Test& is_better) {
  std::vector<Option> sorted;
  std::ranges::copy_if(options, std::back_inserter(sorted), is_better);
  std::ranges::remove_copy_if(options, std::back_inserter(sorted), is_better);
  return sorted;
}

std::string without_suffix(const std::string& name, std::string_view suffix) {
  return name.ends_with(suffix) ? name.substr(0, name.size() - suffix.size()) : name;
}

}  // namespace

NestPlan::NestPlan(const Program& program, const Kernel& kernel, int64_t vector_bytes, Knobs& knobs)
    : program_(program),
      knobs_(knobs),
      name_(program.buffer(kernel.owners.back()).name),
      accesses_(busiest_statement(kernel)),
      nest_(accesses_.back().loops) {
  const Access& write = accesses_.back();
  lanes_ = vector_bytes / std::max(byte_size(write.store->value.dtype()), byte_size(DType::F32));
  for (const For* loop : nest_) (moves(write, *loop) ? spatial_ : reducing_).push_back(loop);

  // A tile pays where an operand is used again for its other rows or columns.
  const auto* term = write.store->value.as<Apply>();
  const bool is_product = term != nullptr && term->opcode == Opcode::Mul && spatial_.size() > 1;
  is_tiled_ = !reducing_.empty() && !spatial_.empty() && knobs.is_on(name_ + " tiled", is_product);

  const Nest& candidates = is_tiled_ ? spatial_ : nest_;
  Nest options = preferring(Nest(candidates.rbegin(), candidates.rend()), [&](const For* loop) {
    return is_tiled_ ? loop->extent % lanes_ == 0 : loop->extent >= lanes_ / 2;
  });
  if (!is_tiled_) options.push_back(nullptr);
  vector_ = knobs.pick(name_ + (is_tiled_ ? " columns" : " vector"), options);
}

std::optional<int64_t> NestPlan::vector_axis(const Access& access) const {
  const Exprs& indices = access.element->indices;
  const auto found = std::ranges::find_if(
      indices, [&](const Expr& position) { return moves(position, *vector_); });
  return found == indices.end() ? std::nullopt : std::optional(found - indices.begin());
}

void NestPlan::add_layouts(std::vector<Step>& steps) const {
  if (!is_tiled_) return;
  for (const Access& access : accesses_) {
    const Buffer& buffer = program_.buffer(access.buffer());
    const std::optional<int64_t> axis = vector_axis(access);
    if (!axis || buffer.strides[*axis] == 1 || !knobs_.is_on(buffer.name + " layout")) continue;
    Ints order = count_up(0, buffer.type.rank());
    std::rotate(order.begin() + *axis, order.begin() + *axis + 1, order.end());
    steps.push_back({.kind = StepKind::Layout, .at = buffer.name, .sizes = std::move(order)});
  }
}

void NestPlan::add_loop_steps(std::vector<Step>& steps) const {
  if (is_tiled_) return add_tile_steps(steps);
  if (vector_ == nullptr) return;
  const std::string& loop = vector_->id.name;
  if (vector_ != nest_.back() && knobs_.is_on(name_ + " vector innermost"))
    steps.push_back({StepKind::Reorder, name_, {nest_.back()->id.name, loop}});
  Step step{.kind = StepKind::Vectorise,
            .at = name_,
            .loops = {loop},
            .masked = knobs_.is_on(name_ + " masked")};
  // With several registers of totals, a reduction needn't wait for each step in turn.
  const bool waits = std::ranges::count(reducing_, vector_) > 0 && vector_->extent >= 4 * lanes_;
  const int64_t registers =
      knobs_.pick(name_ + " registers", waits ? Ints{4, 2, 1} : Ints{1, 2, 4});
  if (registers > 1) step.sizes = {registers * lanes_};
  steps.push_back(std::move(step));
}

void NestPlan::add_tile_steps(std::vector<Step>& steps) const {
  const auto add = [&](StepKind kind, std::vector<std::string> loops, Ints sizes = {},
                       std::string value = {}) {
    steps.push_back({kind, name_, std::move(loops), std::move(sizes), kind == StepKind::Vectorise,
                     std::move(value)});
  };
  Nest others = spatial_;
  std::erase(others, vector_);
  const std::string column = vector_->id.name;
  const auto vectors =
      knobs_.pick<int64_t>(name_ + " vectors", lanes_ >= 16 ? Ints{4, 2, 3, 1} : Ints{2, 1, 3, 4});
  add(StepKind::Split, {column}, {vectors * lanes_});
  add(StepKind::Split, {column + "i"}, {lanes_});
  std::vector<std::string> outside = {column + "o"};
  std::vector<std::string> inside = {column + "io", column + "ii"};

  const For* rows =
      others.empty() ? nullptr : knobs_.pick(name_ + " rows", Nest(others.rbegin(), others.rend()));
  for (const For* loop : others) {
    if (loop != rows) outside.push_back(loop->id.name);
  }
  if (rows != nullptr) {
    const Ints heights = preferring(Ints{6, 4, 7, 5, 8, 12, 14, 3, 2},
                                    [&](int64_t height) { return rows->extent % height == 0; });
    add(StepKind::Split, {rows->id.name}, {knobs_.pick(name_ + " height", heights)});
    outside.push_back(rows->id.name + "o");
    inside.insert(inside.begin(), rows->id.name + "i");
  }
  const bool columns_first = knobs_.is_on(name_ + " columns first");
  if (!columns_first) std::ranges::rotate(outside, outside.begin() + 1);

  // With the channels last, a window's bounds are tested once for all of them.
  std::vector<std::string> order = outside;
  for (const For* loop : reducing_) order.push_back(loop->id.name);
  if (reducing_.size() > 1 && knobs_.is_on(name_ + " channels last", false))
    std::rotate(order.end() - std::ssize(reducing_), order.end() - std::ssize(reducing_) + 1,
                order.end());
  order.insert(order.end(), inside.begin(), inside.end());
  add(StepKind::Reorder, order);
  for (size_t i = 0; i + 1 < inside.size(); ++i) add(StepKind::Unroll, {inside[i]});
  if (reducing_.size() > 1 && knobs_.is_on(name_ + " taps unrolled", false))
    add(StepKind::Unroll, {reducing_.back()->id.name});
  add(StepKind::Vectorise, {inside.back()});

  add(StepKind::Promote, {outside.back()}, {}, name_);
  for (const Access& access : accesses_) {
    const std::string operand =
        without_suffix(program_.buffer(access.buffer()).name, kPackedSuffix);
    const bool is_reused = rows != nullptr && !moves(access, *rows);
    if (columns_first && !access.writes() && vector_axis(access) && is_reused &&
        knobs_.is_on(operand + " packed", vector_->extent > vectors * lanes_)) {
      add(StepKind::Promote, {outside.front()}, {}, operand);
    }
  }
}

}  // namespace tgauge::builtin
