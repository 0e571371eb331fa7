#include "fuzz/generator/generator.h"

#include <algorithm>
#include <set>

#include "fuzz/generator/draft.h"
#include "fuzz/patterns/patterns.h"
#include "fuzz/patterns/variation.h"
#include "fuzz/routines/routines.h"
#include "fuzz/rules/rules.h"
#include "ir/base/error.h"
#include "ir/graph/gradient.h"

namespace tgauge {
namespace {

using Ops = std::vector<const OpDef*>;
using patterns::Pattern;

/// The tries that one op gets, before another of its family has a turn.
constexpr std::array kTactics = {Tactic::Deep, Tactic::Deep, Tactic::Shallow, Tactic::Shallow,
                                 Tactic::Fresh};
constexpr int kOpsPerFamily = 3;
constexpr int kTriesForGoal = 4;
constexpr size_t kQuotaHorizon = 3;
/// Failures in a row after which any legal node will do, and after which none is thought to exist.
constexpr int kPatience = 6;
constexpr int kLastHope = 300;

/// Ops whose result has a dtype of its own are left out where the user has ruled that one out,
/// unless they asked for the op. A selection still gets its comparison.
bool leaves_dtypes(const Profile& profile, const OpDef& op) {
  if (!profile.ops.empty()) return false;

  if (is_among(op.id, {Op::Equal, Op::Less, Op::LessOrEqual, Op::Greater, Op::GreaterOrEqual,
                       Op::IsNaN, Op::IsInf})) {
    return !profile.dtypes.contains(DType::Bool);
  }
  if (is_among(op.id, {Op::ArgMax, Op::ArgMin})) return !profile.dtypes.contains(DType::I64);
  return is_among(op.id, {Op::MatMulInteger, Op::ConvInteger}) &&
         !profile.dtypes.contains(DType::I32);
}

struct UsablePattern {
  const Pattern* pattern;
  DTypeSet dtypes;
  double weight;
};

class Generator {
 public:
  Generator(const Policy& policy, Choices& choose, Plan plan)
      : policy_(policy), choose_(choose), draft_(choose, policy, std::move(plan)) {
    const Profile& profile = draft_.plan().profile;
    for (const OpDef* op : all_ops()) {
      const DTypeSet dtypes = profile.dtypes_of(*op);
      if (dtypes.empty()) continue;
      allowed_.push_back(op);
      if (profile.dtypes == kAnyDType || !leaves_dtypes(profile, *op))
        favoured_.emplace_back(op, dtypes);
    }
    const std::vector<patterns::Patterns>& families = patterns::all();
    has_theme_ = draft_.plan().is_tiled ||
                 (draft_.plan().pattern_chance > 0 && !draft_.plan().is_side_by_side &&
                  choose.chance(policy.theme_chance));
    const size_t theme = choose.weighted(draft_.plan().is_tiled ? policy.tiled_theme_weights
                                                                : policy.pattern_weights);
    for (size_t family = 0; family < families.size(); ++family) {
      if (has_theme_ && family != theme) continue;
      for (const Pattern& pattern : families[family]) {
        patterns_.push_back({&pattern,
                             pattern.need.dtypes & profile.dtypes_of(def_of(pattern.key_op)),
                             pattern.weight * policy.pattern_weights.at(family)});
      }
    }
    if (choose.chance(policy.swarm_chance)) {
      Random random = choose.spawn();
      const auto is_left_out = [&](const auto&) { return random.below(4) != 0; };
      // Each family keeps at least one op, so that it can still meet its quota.
      choose.shuffle(favoured_);
      std::set<Family> met;
      std::erase_if(favoured_, [&](const auto& entry) {
        return !met.insert(entry.first->family).second && is_left_out(entry);
      });
      if (!has_theme_) std::erase_if(patterns_, is_left_out);
    }
  }

  Draft& draft() { return draft_; }

  Generated run(const std::optional<Goal>& goal = {}) && {
    if (goal && !policy_.loops) reach(*goal);
    for (int failures = 0; draft_.nodes_left() > 0; ++failures) {
      require(failures < kLastHope,
              "no legal node fits the limits on ops, dtypes, rank and attributes; loosen them");
      const bool added = failures < kPatience
                             ? add_loop_program() || add_extension() || add_lone_op() ||
                                   add_pattern() || add_twin(policy_.twin_chance) ||
                                   repeat_last_op() || add_by_quota()
                             : add_anything();
      if (added) failures = -1;
    }
    const Plan plan = draft_.plan();
    auto [graph, expected] = std::move(draft_).finish();
    Case test_case{.graph = std::move(graph),
                   .schedule = {static_cast<int>(choose_.weighted(policy_.opt_level_weights))},
                   .opset = plan.opset};
    return {std::move(test_case), std::move(expected), plan.mode, attempts_};
  }

 private:
  bool attempt(Tactic tactic, const OpDef& op) {
    ++attempts_;
    return draft_.attempt(tactic, [&] {
      const size_t first_value = draft_.graph().values().size();
      rules::rule_for(op)(draft_, op);
      if (choose_.chance(policy_.node_variation_chance)) patterns::vary(draft_, first_value);
    });
  }

  /// The two ops may not fit together in any way. The case then goes on without them.
  void reach(const Goal& goal) {
    for (int tries = 0; tries < kTriesForGoal && draft_.nodes_left() >= 2; ++tries) {
      ++attempts_;
      draft_.set_variant(goal.variant);
      const bool reached = draft_.attempt(Tactic::Fresh, [&] {
        const rules::Rule rule = rules::rule_for(*goal.producer);
        rule(draft_, *goal.producer);
        rules::apply(draft_, *goal.consumer, draft_.wire(draft_.graph().nodes().back().results[0]));
      });
      if (reached) break;
    }
    draft_.set_variant(std::nullopt);
  }

  /// Each case gets one, if the limits allow it.
  bool add_loop_program() {
    if (!policy_.loops) return false;
    const bool is_due = draft_.nodes_left() <= 2 &&
                        std::ranges::none_of(draft_.graph().nodes(), [](const Node& node) {
                          return node.op.is(Op::Loops);
                        });
    if (!is_due && !choose_.chance(policy_.loop_program_chance)) return false;
    const auto add = [&](Tactic tactic) {
      ++attempts_;
      return draft_.attempt(tactic, [&] { routines::add_loop_program(draft_); });
    };
    return std::ranges::any_of(kTactics, add) || (is_due && add(Tactic::Lenient));
  }

  /// What only some compilers take.
  bool add_extension() {
    static const Ops fused = [] {
      Ops ops;
      for (size_t id = 0; id < kOpCount; ++id) {
        if (const OpDef& op = def_of(static_cast<Op>(id)); !op.domain.empty()) ops.push_back(&op);
      }
      return ops;
    }();
    if (policy_.fused_ops && choose_.chance(policy_.fused_chance)) {
      const OpDef& op = *choose_.one_of(fused);
      return std::ranges::any_of(kTactics, [&](Tactic tactic) { return attempt(tactic, op); });
    }
    return policy_.narrow_dtypes && choose_.chance(policy_.narrow_chance) &&
           std::ranges::any_of(kTactics, [&](Tactic tactic) {
             ++attempts_;
             return draft_.attempt(tactic, [&] { rules::add_narrow_group(draft_); });
           });
  }

  bool add_pattern() {
    if (patterns_.empty() || !(has_theme_ || choose_.chance(draft_.plan().pattern_chance)))
      return false;
    std::vector<double> weights;
    for (const auto& [pattern, dtypes, weight] : patterns_) {
      const bool fits =
          pattern->nodes <= draft_.nodes_left() && !(dtypes & draft_.live_dtypes()).empty();
      weights.push_back(fits ? weight : 0);
    }
    if (std::ranges::max(weights) == 0) return false;
    const Pattern& pattern = *patterns_[choose_.weighted(weights)].pattern;
    const bool has_sibling = choose_.chance(policy_.sibling_chance);
    const bool varied = choose_.chance(policy_.variation_chance / (has_sibling ? 2 : 1));
    constexpr std::array kPatternTactics = {Tactic::Deep, Tactic::Fresh, Tactic::Lenient};
    return std::ranges::any_of(kPatternTactics, [&](Tactic tactic) {
      if (tactic == Tactic::Deep && draft_.plan().is_side_by_side) tactic = Tactic::Fresh;
      if (tactic == Tactic::Lenient && !choose_.chance(policy_.wide_chance)) return false;
      ++attempts_;
      return draft_.attempt(tactic, [&] {
        const Wire x = draft_.operand(def_of(pattern.key_op), pattern.need);
        const size_t first_value = draft_.graph().values().size();
        pattern.build(draft_, x);
        if (varied) patterns::vary(draft_, first_value);
        if (varied && choose_.chance(policy_.second_variation_chance))
          patterns::vary(draft_, first_value);
        if (has_sibling) patterns::add_sibling(draft_, first_value);
      });
    });
  }

  /// The more ways there are to call an op, the more often it comes.
  bool add_lone_op() {
    if (!draft_.plan().is_side_by_side || !choose_.chance(policy_.lone_op_chance)) return false;
    std::vector<double> weights;
    for (const auto& [op, dtypes] : favoured_) {
      const auto ways = static_cast<double>(op->attrs.size());
      weights.push_back(dtypes.contains(draft_.plan().dtype) ? std::min(ways, 5.0) : 0);
    }
    if (std::ranges::max(weights) == 0 ||
        !attempt(Tactic::Fresh, *favoured_[choose_.weighted(weights)].first))
      return false;
    add_twin(policy_.sibling_chance);
    return true;
  }

  bool add_twin(double chance) {
    if (draft_.graph().nodes().empty() || !choose_.chance(chance)) return false;
    ++attempts_;
    return draft_.attempt(Tactic::Deep, [&] { patterns::add_twin(draft_); });
  }

  bool repeat_last_op() {
    const std::vector<Node>& nodes = draft_.graph().nodes();
    return !nodes.empty() && nodes.back().op.def().is_listed() &&
           choose_.chance(policy_.repeat_chance) && attempt(Tactic::Deep, nodes.back().op.def());
  }

  /// How far each family would be behind its quota a few nodes from now. Patterns and the nodes
  /// that prepare operands count too.
  decltype(Policy::family_quotas) shortfalls() const {
    const std::vector<Node>& nodes = draft_.graph().nodes();
    auto behind = policy_.family_quotas;
    for (double& count : behind) count *= static_cast<double>(nodes.size() + kQuotaHorizon) / 100;
    for (const Node& node : nodes) --behind[static_cast<size_t>(node.op.def().family)];
    for (size_t i = 0; i < behind.size(); ++i)
      behind[i] = std::max(behind[i], policy_.family_quotas[i] / 2000);
    return behind;
  }

  bool add_by_quota() {
    std::array<Ops, std::tuple_size_v<decltype(Policy::family_quotas)>> families;
    for (const auto& [op, dtypes] : favoured_) {
      if (!(dtypes & draft_.live_dtypes()).empty())
        families[static_cast<size_t>(op->family)].push_back(op);
    }
    auto quotas = shortfalls();
    for (size_t i = 0; i < quotas.size(); ++i) quotas[i] *= families[i].empty() ? 0 : 1;
    if (std::ranges::max(quotas) == 0) return false;

    const Ops& family = families[choose_.weighted(quotas)];
    std::vector<double> weights;
    for (const OpDef* op : family) weights.push_back(policy_.weight_of(op->id));
    for (int turn = 0; turn < kOpsPerFamily; ++turn) {
      const OpDef& op = *family[choose_.weighted(weights)];
      if (std::ranges::any_of(kTactics, [&](Tactic tactic) { return attempt(tactic, op); }))
        return true;
      // Some ops are never narrow in a short significand, but gross errors still show in them.
      if (choose_.chance(policy_.wide_chance) && attempt(Tactic::Lenient, op)) return true;
    }
    return false;
  }

  /// Goes round the ops in turn, so that it also ends when the choices have run out.
  bool add_anything() {
    next_resort_ += 1 + choose_.below(std::ssize(allowed_));
    const OpDef& op = *allowed_[next_resort_ % allowed_.size()];
    return attempt(Tactic::Deep, op) || attempt(Tactic::Lenient, op);
  }

  const Policy& policy_;
  Choices& choose_;
  Draft draft_;
  Ops allowed_;
  /// These come with the dtypes that they can start from.
  std::vector<std::pair<const OpDef*, DTypeSet>> favoured_;
  std::vector<UsablePattern> patterns_;
  bool has_theme_ = false;
  int64_t attempts_ = 0;
  size_t next_resort_ = 0;
};

Generated generate_forward(const Policy& policy, Choices& choose, const std::optional<Goal>& goal) {
  return Generator(policy, choose, draw_plan(choose, policy, goal)).run(goal);
}

/// Adds the gradients. Says which share of them is both decided and other than zero.
double differentiate(Generated& forward, const Policy& policy, Choices& choose) {
  Graph& graph = forward.test_case.graph;
  const size_t outputs = graph.outputs().size();
  const auto seed = [&](const std::string&, const TensorType& type) {
    return draw_tensor(choose, type, InputMode::Ordinary, Domain::NonZero);
  };
  const Names& stores = def_of(Op::Gradient).attr_named("store").choices;
  graph = with_gradient(graph, seed, {{"store", std::string(choose.one_of(stores))}});
  forward.expected = fast_expectations(graph, policy.contract);
  double elements = 0;
  double telling = 0;
  for (const Expectation& gradient : std::span(forward.expected).subspan(outputs)) {
    for (int64_t i = 0; i < gradient.size(); ++i, ++elements)
      telling += gradient.is_decided(i) && gradient.floats[i].exact != 0 ? 1 : 0;
  }
  return telling / elements;
}

Generated generate_with_gradients(const Policy& policy, Choices& choose, std::optional<Goal> goal) {
  constexpr int kChoosyTries = 4;
  constexpr double kLeastTelling = 0.1;
  for (int tries = 0;; ++tries, goal.reset()) {
    Generated generated = generate_forward(policy, choose, goal);
    try {
      if (differentiate(generated, policy, choose) >= kLeastTelling || tries >= kChoosyTries)
        return generated;
    } catch (const InputError&) {
      require(tries < kLastHope, "no case within the limits has a gradient; loosen them");
    }
  }
}

}  // namespace

Generated generate(const Policy& policy, Choices& choices, const std::optional<Goal>& goal) {
  return policy.gradients ? generate_with_gradients(policy, choices, goal)
                          : generate_forward(policy, choices, goal);
}

Generated generate(const Policy& policy, Choices& choices, Plan plan,
                   const std::function<void(Draft&)>& start) {
  Generator generator(policy, choices, std::move(plan));
  start(generator.draft());
  return std::move(generator).run();
}

Generated generate(const Policy& policy, uint64_t seed, uint64_t index) {
  Choices choices(seed, index);
  Generated generated = generate(policy, choices, goal_of(policy, seed, index));
  generated.test_case.origin = {seed, index, std::string(product_version())};
  return generated;
}

}  // namespace tgauge
