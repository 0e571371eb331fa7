#include "fuzz/support/probing.h"

#include <algorithm>

#include "fuzz/generator/generator.h"
#include "fuzz/generator/tour.h"
#include "ir/base/error.h"

namespace tgauge::support {
namespace {

using Traits = std::vector<std::string>;

/// Cases that bring nothing new, in a row, after which a dtype has shown all that it has.
constexpr int kMostDullDraws = 60;
/// The blame at which a trait is taken to be lacking, and is tried no more.
constexpr double kConvicted = 2;

Policy small_cases(int64_t nodes) {
  Policy policy{.nodes = nodes, .mode = InputMode::Ordinary, .tensor_sizes = {{1, 12, 48}}};
  policy.constant_operand_chance = 0;
  policy.empty_chance = 0;
  policy.tiling_chance = policy.side_by_side_chance = 0;
  policy.node_variation_chance = 0;
  policy.steered_every = 0;
  return policy;
}

Policy single_nodes(const OpDef& op, DType dtype, int newest_opset) {
  Policy policy = small_cases(1);
  policy.profile.ops = {std::string(op.name)};
  policy.dtype_weights = {};
  policy.dtype_weights[static_cast<size_t>(dtype)] = 1;
  policy.pattern_chances = {0};
  std::erase_if(policy.opsets, [&](int opset) {
    return opset > newest_opset || !op.dtypes_in(opset).contains(dtype);
  });
  if (policy.opsets.empty()) policy.opsets = {newest_opset};
  return policy;
}

/// A case that is taken clears all its traits. The others share the blame for one that isn't.
class Evidence {
 public:
  Traits suspects(Traits traits) const {
    std::erase_if(traits, [&](const std::string& trait) { return cleared_.contains(trait); });
    return traits;
  }

  bool is_worth_trying(const Traits& suspects) const {
    return !suspects.empty() && std::ranges::none_of(suspects, [&](const std::string& trait) {
      return blame_.contains(trait) && blame_.at(trait) >= kConvicted;
    });
  }

  void add(const Traits& suspects, bool taken) {
    for (const std::string& trait : suspects) {
      if (taken) {
        cleared_.insert(trait);
        blame_.erase(trait);
      } else {
        blame_[trait] += 1 / static_cast<double>(suspects.size());
      }
    }
  }

  /// A trait that was only ever refused along with others keeps the benefit of the doubt.
  std::set<std::string> lacking() const {
    std::set<std::string> traits;
    for (const auto& [trait, blame] : blame_) {
      if (blame >= 1) traits.insert(trait);
    }
    return traits;
  }

 private:
  std::set<std::string> cleared_;
  std::map<std::string, double> blame_;
};

struct Exploration {
  bool tried = false;
  /// The first case that the compiler took.
  std::optional<Case> taken;
};

Exploration explore(const Policy& policy, const Probe& takes, Evidence& evidence) {
  Exploration exploration;
  for (int draw = 0, dull = 0; dull < kMostDullDraws; ++draw, ++dull) {
    Case test_case;
    try {
      test_case = generate(policy, 0, draw).test_case;
    } catch (const InputError&) {
      break;
    }
    Traits traits = traits_of(test_case.graph, test_case.graph.nodes().front());
    traits.push_back(opset_trait(*test_case.opset));
    const Traits suspects = evidence.suspects(std::move(traits));
    if (!evidence.is_worth_trying(suspects)) continue;
    const bool taken = takes(test_case);
    evidence.add(suspects, taken);
    exploration.tried = true;
    if (taken && !exploration.taken) exploration.taken = std::move(test_case);
    dull = 0;
  }
  return exploration;
}

/// A dtype may have a kernel, or a fallback, in only some opsets. A far one shows whether it does.
std::vector<int> refusing_opsets(Case taken, const Probe& takes, int newest_opset) {
  const int oldest = std::max(kOldestDrawnOpset, first_opset(taken.graph));
  const auto refuses = [&](int opset) {
    taken.opset = opset;
    return !takes(taken);
  };
  std::vector<int> refusing;
  if (!refuses(taken.opset == oldest ? newest_opset : oldest)) return refusing;
  for (int opset = oldest; opset <= newest_opset; ++opset) {
    if (refuses(opset)) refusing.push_back(opset);
  }
  return refusing;
}

}  // namespace

bool refuses_something(const Probe& takes, const Profile& profile) {
  constexpr int kCases = 12;
  Policy policy = small_cases(12);
  policy.profile = profile;
  policy.dtype_weights.fill(1);
  for (int index = 0; index < kCases; ++index) {
    if (!takes(generate(policy, 0, index).test_case)) return true;
  }
  return false;
}

bool has_outgrown(const Gaps& gaps, const Probe& takes) {
  return std::ranges::any_of(all_ops(), [&](const OpDef* op) {
    const DTypeSet all = op->dtypes_in(gaps.newest_opset) & kAnyDType;
    if (all.empty() || !(all - gaps.lacked_dtypes(*op, std::nullopt)).empty()) return false;
    const DType likeliest = likeliest_first({}, all).front();
    return takes(generate(single_nodes(*op, likeliest, gaps.newest_opset), 0, 0).test_case);
  });
}

int newest_opset(const Probe& takes) {
  // A compiler for integers alone has no float op to answer with.
  for (const auto& [op, dtype] : {std::pair(Op::Add, DType::F32), std::pair(Op::Relu, DType::F32),
                                  std::pair(Op::DequantizeLinear, DType::I8)}) {
    for (int opset = limits::kNewestOpset; opset >= kOldestDrawnOpset; --opset) {
      Policy policy = single_nodes(def_of(op), dtype, opset);
      policy.profile.opset = opset;
      if (takes(generate(policy, 0, 0).test_case)) return opset;
    }
  }
  return limits::kNewestOpset;
}

int newest_answered_opset(const Probe& answers) {
  const auto answers_at = [&](int opset) {
    Policy policy = single_nodes(def_of(Op::Add), DType::F32, opset);
    policy.profile.opset = opset;
    return answers(generate(policy, 0, 0).test_case);
  };
  int opset = limits::kNewestOpset;
  if (answers_at(opset) || !answers_at(kOldestDrawnOpset)) return opset;
  do {
    --opset;
  } while (opset > kOldestDrawnOpset && !answers_at(opset));
  return opset;
}

OpGaps gaps_in(const OpDef& op, const Probe& takes, int newest_opset) {
  // The likeliest dtypes go first and clear the attributes, so that a later refusal is clear too.
  const std::vector<DType> dtypes = likeliest_first({}, op.dtypes_in(newest_opset) & kAnyDType);
  Evidence evidence;
  OpGaps gaps;
  bool any_taken = false;
  for (const DType dtype : dtypes) {
    // Until some dtype has been taken, refusals say nothing about attributes.
    if (!any_taken) evidence = {};
    const auto [tried, taken] = explore(single_nodes(op, dtype, newest_opset), takes, evidence);
    if (tried && !taken) gaps.dtypes = gaps.dtypes | DTypeSet{dtype};
    if (!taken) continue;
    any_taken = true;
    for (const int opset : refusing_opsets(*taken, takes, newest_opset))
      gaps.traits.insert(opset_trait(opset, dtype));
  }
  if (any_taken) gaps.traits.merge(evidence.lacking());
  std::erase_if(gaps.traits, [&](const std::string& trait) {
    return std::ranges::any_of(gaps.dtypes.members(), [&](DType dtype) {
      return trait.substr(0, trait.find(' ')) == to_string(dtype);
    });
  });
  return gaps;
}

}  // namespace tgauge::support
