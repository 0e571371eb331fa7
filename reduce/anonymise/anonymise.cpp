#include "reduce/anonymise/anonymise.h"

#include <algorithm>
#include <cmath>

#include "ir/base/error.h"
#include "ir/graph/rewriter.h"
#include "ir/onnx/export.h"
#include "reduce/anonymise/rules.h"
#include "reduce/anonymise/steps.h"
#include "reference/reference.h"
#include "reference/undefined.h"

namespace tgauge {
namespace anonymising {
namespace {

constexpr int kDraws = 24;

/// The leaves that hold what a compiler gave for the opaque nodes, each with that result.
std::map<ValueId, ValueId> observations_in(const Graph& graph) {
  std::map<ValueId, ValueId> results;
  for (const Node& node : graph.nodes()) {
    for (size_t i = 0; i < observed_count(node); ++i) {
      if (graph.producer(node.operands[i]) == nullptr) results[node.operands[i]] = node.results[i];
    }
  }
  return results;
}

ValueId add_leaf(Builder& builder, const Value& like, Tensor data) {
  return like.role == Role::Constant ? builder.constant(std::move(data))
                                     : builder.input(std::move(data));
}

/// The graph with what its opaque nodes give on its present values.
Graph observed_anew(const Graph& graph, std::optional<int> opset, const Observer& observe) {
  const std::map<ValueId, ValueId> observations = observations_in(graph);
  ValueIds results;
  for (const auto& [leaf, result] : observations) results.push_back(result);
  const Case probe{.graph = cone_of(graph, results, UnusedInputs::Drop), .opset = opset};
  const std::vector<std::string> names = value_names(probe.graph);
  std::vector<NamedTensor> inputs;
  for (const ValueId id : probe.graph.inputs())
    inputs.push_back({names[index_of(id)], probe.graph.data(id)});
  const std::vector<Tensor> seen =
      observe(model_bytes(probe), inputs, static_cast<int>(results.size()));

  Rewriter rewriter(graph);
  for (const ValueId id : graph.leaves()) {
    const auto found = observations.find(id);
    const Tensor& data = found == observations.end()
                             ? graph.data(id)
                             : seen[std::distance(observations.begin(), found)];
    rewriter.replace(id, add_leaf(rewriter.builder(), graph.value(id), data));
  }
  for (const Node& node : graph.nodes()) rewriter.copy(node);
  return std::move(rewriter).finish();
}

void redraw(OpaqueAttribute& attribute, Random& random) {
  if (auto* ints = std::get_if<Ints>(&attribute.value)) {
    const Tensor drawn = redrawn(Tensor::from_ints(*ints), random);
    for (int64_t i = 0; i < drawn.size(); ++i) (*ints)[i] = static_cast<int64_t>(drawn.integer(i));
  } else if (auto* reals = std::get_if<Reals>(&attribute.value)) {
    *reals =
        redrawn(Tensor::from_reals({DType::F32, {std::ssize(*reals)}}, *reals), random).reals();
  } else if (auto* tensor = std::get_if<Tensor>(&attribute.value)) {
    *tensor = redrawn(*tensor, random);
  } else {
    for (int i = 0; std::string& text : std::get<std::vector<std::string>>(attribute.value))
      text = "s" + std::to_string(i++);
  }
}

/// One try at an anonymous case. All that it takes from the old values goes through `keep`.
class Draw {
 public:
  Draw(const Case& test_case, bool may_keep_inputs, Random& random)
      : test_case_(test_case),
        graph_(test_case.graph),
        may_keep_inputs_(may_keep_inputs),
        random_(random),
        rewriter_(graph_) {}

  Anonymous finish(const Observer& observe) && {
    add_leaves();
    for (const Node& node : graph_.nodes()) {
      const Naming unnamed{std::vector<std::string>(node.results.size())};
      rewriter_.replace(node.results,
                        rewriter_.builder().add(plain_op(node), rewriter_[node.operands], unnamed));
    }
    std::vector<ValueId> new_ids;
    new_ids.reserve(kept_.size());
    for (const auto& [id, entry] : kept_) new_ids.push_back(rewriter_[id]);
    Graph plain = std::move(rewriter_).finish();
    // This makes its values in the same order, so their ids stay.
    if (!observations_in(plain).empty()) plain = observed_anew(plain, test_case_.opset, observe);

    Anonymous result{{plain, test_case_.schedule, test_case_.contract, test_case_.opset}};
    Schedule& schedule = result.test_case.schedule;
    schedule.steps = renamed(schedule.steps, graph_, plain, counters_);
    if (auto& contract = result.test_case.contract;
        contract && find_contract(contract->name) == nullptr)
      contract->name = "custom";

    const std::vector<std::string> old_names = value_names(graph_);
    const std::vector<std::string> new_names = value_names(plain);
    for (size_t i = 0; auto& [id, entry] : kept_) {
      entry.name = new_names[index_of(new_ids[i++])];
      entry.old_name = old_names[index_of(id)];
      result.kept.push_back(std::move(entry));
    }
    if (const auto choices = choices_of(schedule); !choices.empty())
      result.kept.push_back({.rule = rule::kSchedule, .what = join(choices, "; ")});
    return result;
  }

 private:
  void keep(ValueId id, std::string_view rule, std::string what) {
    if (!what.empty()) kept_.emplace_back(id, Kept{.rule = rule, .what = std::move(what)});
  }

  void add_leaves() {
    const std::vector<std::string_view> rules = rules_for_leaves(graph_);
    const std::map<ValueId, ValueId> observations = observations_in(graph_);
    const std::vector<int> uses = use_counts(graph_);
    std::map<ValueId, const Node*> indexed;
    for (const Node& node : graph_.nodes()) {
      const bool takes_indices = node.op.def().family == Family::Irregular &&
                                 node.op.def().is_listed() && node.has_operand(1);
      if (takes_indices && uses[index_of(node.operands[1])] == 1) indexed[node.operands[1]] = &node;
    }
    for (const ValueId id : graph_.leaves()) {
      const auto user = indexed.find(id);
      Tensor data =
          observations.contains(id)
              ? Tensor::filled(graph_.type(id), 0)
              : leaf_data(id, rules[index_of(id)], user == indexed.end() ? nullptr : user->second);
      rewriter_.replace(id, add_leaf(rewriter_.builder(), graph_.value(id), std::move(data)));
    }
  }

  Tensor leaf_data(ValueId id, std::string_view rule, const Node* indexed) {
    const Tensor& old = graph_.data(id);
    if (old.size() == 0) return old;
    if (!rule.empty() && (may_keep_inputs_ || graph_.constant(id) != nullptr)) {
      keep(id, rule, rule == rule::kCommonNumber ? old.text(0) : counted(old.size(), "value"));
      // The signs of zeros could spell something out.
      return rule == rule::kCommonNumber ? Tensor::repeating(old.picked({}, Ints{0}), old.shape())
                                         : old;
    }
    if (indexed != nullptr) return drawn_indices(graph_, *indexed, random_);
    const int64_t special =
        std::ranges::count_if(old.reals(), [](double value) { return !std::isfinite(value); });
    if (special > 0) keep(id, rule::kNotFinite, counted(special, "value"));
    return redrawn(old, random_);
  }

  Operation plain_op(const Node& node) {
    const ValueId result = node.results.front();
    if (is_opaque(node)) return plain_opaque(node.op, result);
    if (node.op.is(Op::Loops)) {
      PlainProgram plain = redrawn(node.op.program(), counters_, random_);
      keep(result, rule::kCommonNumber, join(plain.common_numbers));
      keep(result, rule::kLoopPositions, join(plain.positions));
      return Operation(std::move(plain.program));
    }
    std::vector<std::string> settings;
    for (const auto& [name, value] : node.op.attrs()) {
      if (std::holds_alternative<double>(value) || std::holds_alternative<Reals>(value))
        settings.push_back(name + "=" + to_string(value));
    }
    keep(result, rule::kSetting, join(settings));
    return node.op;
  }

  Operation plain_opaque(const Operation& op, ValueId result) {
    std::vector<OpaqueAttribute> attributes = opaque_attributes(op);
    std::vector<std::string> settings;
    for (OpaqueAttribute& attribute : attributes) {
      const Tensor* tensor = std::get_if<Tensor>(&attribute.value);
      if (is_setting(op, attribute)) {
        settings.push_back(attribute.name);
      } else if (tensor != nullptr && is_common_number(*tensor)) {
        keep(result, rule::kCommonNumber, attribute.name + "=" + tensor->text(0));
      } else {
        redraw(attribute, random_);
      }
    }
    keep(result, rule::kSetting, join(settings));
    if (const std::string& domain = op.choice("domain"); !domain.empty())
      keep(result, rule::kForeignOp, domain + "." + op.choice("op") + " and its attributes' names");
    return with_opaque_attributes(op, attributes);
  }

  const Case& test_case_;
  const Graph& graph_;
  bool may_keep_inputs_;
  Random& random_;
  Rewriter rewriter_;
  CounterNames counters_;
  std::vector<std::pair<ValueId, Kept>> kept_;
};

}  // namespace
}  // namespace anonymising

std::optional<Anonymous> anonymised(const Case& test_case, const AnonymiseOptions& options) {
  // The same case gives the same file.
  anonymising::Random random(test_case.graph.values().size());
  const int draws = is_costly(test_case.graph) ? 2 : anonymising::kDraws;
  // What went wrong, if no draw got as far as being judged.
  std::exception_ptr problem;
  bool was_judged = false;
  for (int draw = 0; draw < draws; ++draw) {
    std::optional<Anonymous> candidate;
    try {
      // An input that a rule would keep is redrawn all the same, until that has failed.
      candidate = anonymising::Draw(test_case, draw >= draws / 2, random).finish(options.observe);
      values_node_by_node(candidate->test_case.graph, options.contract);
    } catch (const Undefined&) {
      continue;
    } catch (const std::runtime_error&) {
      // An opaque node may refuse the new values, or give another shape for them.
      problem = std::current_exception();
      continue;
    }
    was_judged = true;
    if (options.accepts(candidate->test_case)) return candidate;
  }
  if (problem && !was_judged) at_place("on new values", [&] { std::rethrow_exception(problem); });
  return std::nullopt;
}

}  // namespace tgauge
