#include <algorithm>
#include <map>

#include "ir/base/limits.h"
#include "ir/onnx/importer/item.h"
#include "ir/onnx/proto/nodes.h"

namespace tgauge::importer {
namespace {

/// Selects between the branches' results. False if they are too unlike for that.
bool join_branches(const Step& step, bool condition, Items& taken) {
  try {
    const Items other = step.call(condition ? "else_branch" : "then_branch", {});
    const auto is_alike = [&](const Item& a, const Item& b) {
      return step.draft.type(tensor_in(a)) == step.draft.type(tensor_in(b));
    };
    if (!std::ranges::equal(taken, other, is_alike)) return false;
    const ValueId flag =
        step.draft.add(Op::Reshape, {tensor_in(step.operand(0))}, {{"shape", Ints{}}});
    Items joined;
    for (size_t i = 0; i < taken.size(); ++i) {
      joined.emplace_back(
          step.draft.add(Op::Where, {flag, tensor_in((condition ? taken : other)[i]),
                                     tensor_in((condition ? other : taken)[i])}));
    }
    taken = std::move(joined);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

/// The branch that isn't taken may be illegal at these shapes, so it is only read if rounding could
/// lead there.
Items branch(const Step& step) {
  const ValueId flag = tensor_in(step.operand(0));
  const TensorType type = step.draft.type(flag);
  require(type.dtype == DType::Bool && type.size() == 1, "its condition must be one bool, not {}",
          to_string(type));
  const bool condition = step.draft.value_of(flag).integer(0) != 0;
  Items results = step.call(condition ? "then_branch" : "else_branch", {});
  if (!step.draft.may_tip(flag) || !join_branches(step, condition, results))
    step.draft.followed(flag);
  return results;
}

/// What a loop hands from trip to trip, and what it collects.
class Trips {
 public:
  Trips(const Step& step, Items state) : step_(step), state_(std::move(state)) {}

  /// The body gets `before`, the state and `after`. It gives `skipped` results, which this returns,
  /// then the new state, and then what is collected.
  Items take(const Items& before, const Items& after, size_t skipped) {
    step_.draft.count_trip();
    Items arguments = before;
    arguments.insert(arguments.end(), state_.begin(), state_.end());
    arguments.insert(arguments.end(), after.begin(), after.end());
    Items results = step_.call("body", std::move(arguments));
    require(results.size() >= skipped + state_.size(), "its body has too few outputs");
    std::ranges::copy(std::span(results).subspan(skipped, state_.size()), state_.begin());
    collected_.resize(results.size() - skipped - state_.size());
    for (size_t i = 0; i < collected_.size(); ++i)
      collected_[i].push_back(tensor_in(results[skipped + state_.size() + i]));
    results.resize(skipped);
    return results;
  }

  /// `axes` and `reversed` may be shorter than the collected results.
  Items finish(const Ints& axes, const Ints& reversed) && {
    Items results = state_;
    for (size_t i = 0; i < collected_.size(); ++i) {
      if (i < reversed.size() && reversed[i] != 0) std::ranges::reverse(collected_[i]);
      results.emplace_back(step_.stacked(collected_[i], i < axes.size() ? axes[i] : 0));
    }
    // After no trips, only the body's declarations tell what the collected results are like.
    const auto& declared = proto::find_attribute(step_.node, "body")->g().output();
    const int skipped = step_.node.op_type() == "Loop" ? 1 : 0;
    for (auto i = static_cast<int>(results.size()); i < step_.node.output_size(); ++i) {
      const size_t place = i - state_.size();
      results.emplace_back(
          nothing_like(declared.at(i + skipped), place < axes.size() ? axes[place] : 0));
    }
    return results;
  }

 private:
  ValueId nothing_like(const onnx::ValueInfoProto& declared, int64_t axis) const {
    const onnx::TypeProto::Tensor& tensor = declared.type().tensor_type();
    TensorType type{dtype_from_onnx(tensor.elem_type()), {}};
    bool is_fixed = tensor.has_shape();
    for (const auto& dim : tensor.shape().dim()) {
      type.shape.push_back(std::max<int64_t>(dim.dim_value(), 0));
      is_fixed = is_fixed && dim.has_dim_value();
    }
    type.shape.insert(type.shape.begin() + resolve_axis(axis, type.rank() + 1), 0);
    if (!is_fixed) step_.draft.assume_anything();
    return step_.draft.constant(Tensor(type, ""));
  }

  const Step& step_;
  Items state_;
  std::vector<ValueIds> collected_;
};

Items loop(const Step& step) {
  const onnx::AttributeProto* body = proto::find_attribute(step.node, "body");
  require(body != nullptr && body->g().output_size() > step.node.output_size(),
          "it needs a body that gives the condition and each of its results");
  const int64_t most = is_nothing(step.operand(0)) ? INT64_MAX : step.whole_number(step.operand(0));
  const bool is_conditional = !is_nothing(step.operand(1));
  Item condition =
      is_conditional ? step.operand(1) : step.draft.constant(Tensor::scalar(DType::Bool, 1));
  Trips trips(step, {step.operands.begin() + std::min<ptrdiff_t>(2, std::ssize(step.operands)),
                     step.operands.end()});
  int64_t bytes_after_first = 0;
  for (int64_t trip = 0; trip < most; ++trip) {
    const bool goes_on = step.whole_number(condition) != 0;
    if (trip <= 1) bytes_after_first = step.draft.computed_bytes();
    require(step.draft.computed_bytes() - bytes_after_first <= limits::kConditionBytes,
            "after {} trips, its condition passes the limit of {} bytes of values; give inputs on "
            "which it ends sooner",
            trip, limits::kConditionBytes);
    // ONNX's text ignores the body's condition in a loop that has none of its own. Runtimes obey
    // it.
    if (!goes_on && !is_conditional) step.draft.assume_anything();
    if (!goes_on) break;
    const ValueId number = step.draft.constant(Tensor::from_ints({trip}).reshaped({}));
    condition = trips.take({number, condition}, {}, 1).front();
  }
  return std::move(trips).finish({}, {});
}

Ints list_attribute(const Step& step, std::string_view name) {
  const onnx::AttributeProto* given = proto::find_attribute(step.node, name);
  return given != nullptr ? Ints(given->ints().begin(), given->ints().end()) : Ints();
}

Items scan(const Step& step) {
  if (step.opset < 9) unsupported("Scan before opset 9 is not supported");
  const int64_t scanned = step.integer("num_scan_inputs", 0);
  require(scanned >= 1 && scanned <= std::ssize(step.operands), "it can't scan {}",
          counted(scanned, "input"));
  const Items inputs(step.operands.end() - scanned, step.operands.end());
  Ints axes = list_attribute(step, "scan_input_axes");
  Ints reversed = list_attribute(step, "scan_input_directions");
  axes.resize(scanned);
  reversed.resize(scanned);
  Ints lengths;
  for (int64_t i = 0; i < scanned; ++i) {
    const TensorType type = step.draft.type(tensor_in(inputs[i]));
    lengths.push_back(type.shape[resolve_axis(axes[i], type.rank())]);
    require(lengths.back() == lengths.front(), "the scanned inputs differ in length");
  }
  const onnx::AttributeProto* body = proto::find_attribute(step.node, "body");
  require(body != nullptr && body->g().output_size() >= step.node.output_size(),
          "it needs a body that gives each of its results");

  Trips trips(step, {step.operands.begin(), step.operands.end() - scanned});
  for (int64_t trip = 0; trip < lengths.front(); ++trip) {
    Items slices;
    for (int64_t i = 0; i < scanned; ++i)
      slices.emplace_back(step.slice(tensor_in(inputs[i]), axes[i],
                                     reversed[i] != 0 ? lengths[i] - 1 - trip : trip));
    trips.take({}, slices, 0);
  }
  return std::move(trips).finish(list_attribute(step, "scan_output_axes"),
                                 list_attribute(step, "scan_output_directions"));
}

Items sequence_map(const Step& step) {
  const size_t length = sequence_in(step.operand(0)).size();
  std::vector<ValueIds> results(step.node.output_size());
  for (size_t position = 0; position < length; ++position) {
    step.draft.count_trip();
    Items arguments = step.operands;
    for (Item& argument : arguments) {
      const auto* sequence = std::get_if<ValueIds>(&argument);
      require(sequence == nullptr || sequence->size() == length, "its sequences differ in length");
      if (sequence != nullptr) argument = ValueId{(*sequence)[position]};
    }
    const Items own = step.call("body", std::move(arguments));
    require(own.size() >= results.size(), "its body has too few outputs");
    for (size_t i = 0; i < results.size(); ++i) results[i].push_back(tensor_in(own[i]));
  }
  return {results.begin(), results.end()};
}

}  // namespace

StepRule find_control_flow(std::string_view op) {
  static const std::map<std::string_view, StepRule> rules = {
      {"If", branch}, {"Loop", loop}, {"Scan", scan}, {"SequenceMap", sequence_map}};
  const auto found = rules.find(op);
  return found == rules.end() ? nullptr : found->second;
}

}  // namespace tgauge::importer
