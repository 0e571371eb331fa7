#include <map>

#include "ir/base/limits.h"
#include "ir/onnx/importer/item.h"

namespace tgauge::importer {
namespace {

/// A position from the front, or `last` if the node gives none. One past `last` is out of range.
int64_t position_in(const Step& step, size_t operand, int64_t last) {
  const int64_t length = std::ssize(sequence_in(step.operand(0)));
  const int64_t given =
      is_nothing(step.operand(operand)) ? last : step.whole_number(step.operand(operand));
  require(given >= -length && given <= last && last >= 0,
          "the position {} is out of range for a sequence of {}", given, length);
  return given < 0 ? given + length : given;
}

Items construct(const Step& step) {
  ValueIds tensors;
  for (const Item& item : step.operands) tensors.push_back(tensor_in(item));
  return {tensors};
}

Items insert(const Step& step) {
  ValueIds tensors = sequence_in(step.operand(0));
  tensors.insert(tensors.begin() + position_in(step, 2, std::ssize(tensors)),
                 tensor_in(step.operand(1)));
  return {tensors};
}

Items erase(const Step& step) {
  ValueIds tensors = sequence_in(step.operand(0));
  tensors.erase(tensors.begin() + position_in(step, 1, std::ssize(tensors) - 1));
  return {tensors};
}

Items element(const Step& step) {
  const ValueIds tensors = sequence_in(step.operand(0));
  return {tensors[position_in(step, 1, std::ssize(tensors) - 1)]};
}

Items length(const Step& step) {
  const int64_t count = std::ssize(sequence_in(step.operand(0)));
  return {step.draft.constant(Tensor::from_ints({count}).reshaped({}))};
}

Ints part_lengths(const Step& step, int64_t total) {
  const Tensor given = is_nothing(step.operand(1)) ? Tensor::scalar(DType::I64, 1)
                                                   : step.draft.known(tensor_in(step.operand(1)));
  require(!is_float(given.dtype()), "the lengths of the parts must be integers");
  Ints lengths;
  for (int64_t i = 0; i < given.size(); ++i)
    lengths.push_back(static_cast<int64_t>(given.integer(i)));
  if (given.type().rank() > 0) return lengths;
  const int64_t each = lengths.front();
  require(each > 0 && total / each < limits::kResultsPerNode, "it can't split {} into parts of {}",
          total, each);
  lengths.assign(total / each, each);
  if (total % each != 0) lengths.push_back(total % each);
  return lengths;
}

Items split(const Step& step) {
  const ValueId x = tensor_in(step.operand(0));
  const TensorType type = step.draft.type(x);
  const int64_t axis = resolve_axis(step.integer("axis", 0), type.rank());
  const Ints lengths = part_lengths(step, type.shape[axis]);
  if (lengths.empty()) return {ValueIds()};
  ValueIds parts = step.draft.add(Operation(Op::Split, {{"axis", axis}, {"split", lengths}}), {x},
                                  {std::vector<std::string>(lengths.size())});
  if (is_nothing(step.operand(1)) && step.integer("keepdims", 1) == 0) {
    for (ValueId& part : parts) part = step.draft.add(Op::Squeeze, {part}, {{"axes", Ints{axis}}});
  }
  return {parts};
}

Items concatenate(const Step& step) {
  const ValueIds tensors = sequence_in(step.operand(0));
  const int64_t axis = step.integer("axis", 0);
  require(!tensors.empty(), "the sequence is empty");
  if (step.integer("new_axis", 0) != 0) return {step.stacked(tensors, axis)};
  return {step.draft.add(Op::Concat, tensors, {{"axis", axis}})};
}

Items has_element(const Step& step) {
  return {step.draft.constant(Tensor::scalar(DType::Bool, is_nothing(step.operand(0)) ? 0 : 1))};
}

Items get_element(const Step& step) {
  require(!is_nothing(step.operand(0)), "the optional value is empty");
  return {step.operand(0)};
}

}  // namespace

StepRule find_sequence_op(std::string_view op) {
  static const std::map<std::string_view, StepRule> rules = {
      {"SequenceEmpty", construct},
      {"SequenceConstruct", construct},
      {"SequenceInsert", insert},
      {"SequenceErase", erase},
      {"SequenceAt", element},
      {"SequenceLength", length},
      {"SplitToSequence", split},
      {"ConcatFromSequence", concatenate},
      {"Optional", [](const Step& step) -> Items { return {step.operand(0)}; }},
      {"OptionalHasElement", has_element},
      {"OptionalGetElement", get_element}};
  const auto found = rules.find(op);
  return found == rules.end() ? nullptr : found->second;
}

}  // namespace tgauge::importer
