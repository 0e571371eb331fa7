#include "corpus/cause.h"

#include <fmt/format.h>

#include <algorithm>
#include <regex>
#include <utility>

#include "ir/case/torch_program.h"
#include "ir/onnx/model_text.h"

namespace tgauge {
namespace {

using Traits = std::set<std::string>;

/// Dtypes that usually share their code. Reduction prefers f32, so that one says nothing.
std::string_view dtype_class(DType dtype) {
  if (dtype == DType::F32 || dtype == DType::Bool) return "";
  if (is_float(dtype)) return dtype == DType::F64 ? "f64" : "halves";
  if (byte_size(dtype) == 1) return "bytes";
  return byte_size(dtype) == 8 ? "64-bit integers" : "integers";
}

void add_attributes(const Graph& graph, const Node& node, Traits& traits) {
  // The other attributes then only decide whether a mistake can be seen.
  if (node.op.is(Op::Resize) && node.op.has("scales") &&
      graph.type(node.results[0]) == graph.type(node.operands[0])) {
    traits.insert("Resize scales=within one element");
    return;
  }
  for (const auto& [name, value] : node.op.attrs()) {
    const AttrSpec& spec = node.op.def().attr_named(name);
    if (spec.required || spec.fallback == value || name == "num_outputs") continue;
    // SAME_UPPER and SAME_LOWER are variants of one choice.
    const std::string word = spec.kind == AttrKind::Choice ? to_string(value) : "";
    traits.insert(fmt::format("{} {}={}", node.op.name(), name, word.substr(0, word.find('_'))));
  }
}

void add_dtype(const Graph& graph, const Node& node, Traits& traits) {
  // A chain of casts goes wrong for many dtypes at once. Its end says how.
  if (node.op.is(Op::Cast) && graph.producer(node.operands[0], Op::Cast) != nullptr) {
    traits.insert(node.op.dtype("to") == DType::Bool ? "casts to bool" : "casts to a number");
  }
  if (node.op.is(Op::Cast) && graph.nodes().size() > 1) return;
  const DType dtype = graph.type(node.operands[node.op.def().typed_operand]).dtype;
  if (const std::string_view kind = dtype_class(dtype); !kind.empty())
    traits.insert(fmt::format("{} on {}", node.op.name(), kind));
}

/// An exponent chooses a function.
void add_exponent(const Graph& graph, const Node& node, Traits& traits) {
  const Tensor* exponent = node.op.is(Op::Pow) ? graph.constant(node.operands[1]) : nullptr;
  if (exponent == nullptr || graph.nodes().size() == 1) return;
  const bool is_usual = exponent->all_equal(2) || exponent->all_equal(3);
  traits.insert(is_usual ? "Pow to a square or cube" : "Pow to another power");
}

Traits traits_in(const Graph& graph) {
  Traits traits;
  for (const Node& node : graph.nodes()) {
    if (is_opaque(node)) continue;
    add_attributes(graph, node, traits);
    add_dtype(graph, node, traits);
    add_exponent(graph, node, traits);
    if (node.results.size() > 1) traits.insert(fmt::format("all results of {}", node.op.name()));
    for (size_t i = 0; i < node.operands.size(); ++i) {
      if (!node.has_operand(i)) continue;
      if (graph.type(node.operands[i]).size() == 0) traits.insert("an empty operand");
      if (const Node* source = graph.producer(node.operands[i]))
        traits.insert(fmt::format("{} into {}.{}", op_name(*source), node.op.name(), i));
    }
  }
  return traits;
}

bool is_attribute(const std::string& trait) { return trait.find('=') != std::string::npos; }
bool is_link(const std::string& trait) { return trait.find(" into ") != std::string::npos; }

/// Whether a small case hinges on attributes that another has too. A misread attribute shows as a
/// wrong shape here, and as a wrong value there.
bool has_attributes_of(const Cause& small, const Cause& other) {
  constexpr size_t kMostOps = 2;
  const auto is_shared = [&](const std::string& trait) {
    return !is_attribute(trait) || other.traits.contains(trait);
  };
  return small.ops.size() <= kMostOps && std::ranges::any_of(small.traits, is_attribute) &&
         std::ranges::all_of(small.traits, is_shared);
}

/// Whether `part` is one of the culprits in "A + B".
bool is_among(const std::string& part, const std::string& parts) {
  return (" + " + parts + " + ").find(" + " + part + " + ") != std::string::npos;
}

/// A bug that shows in i32 needs no other width, though another case's values may. But one op on
/// bytes has a kernel of its own.
bool has_traits(const Traits& all, const Traits& wanted) {
  const bool is_chain = std::ranges::any_of(wanted, is_link);
  return std::ranges::all_of(wanted, [&](const std::string& trait) {
    const std::string stem = trait.substr(0, trait.rfind(" on integers"));
    return all.contains(trait) || all.contains(stem + " on 64-bit integers") ||
           (is_chain && all.contains(stem + " on bytes"));
  });
}

std::regex word(const std::string& op) { return std::regex("\\b" + op + "\\b"); }

/// The one op of `cause` that `base` lacks. Empty if there are none or several.
std::string odd_op(const Cause& cause, const Cause& base) {
  std::vector<std::string> odd;
  std::ranges::set_difference(cause.ops, base.ops, std::back_inserter(odd));
  return odd.size() == 1 && find_op(odd.front()) != nullptr ? odd.front() : "";
}

Cause with_op_renamed(Cause cause, const std::string& from, const std::string& to) {
  const std::regex old = word(from);
  cause.ops.erase(from);
  cause.ops.insert(to);
  cause.symptom = std::regex_replace(cause.symptom, old, to);
  for (const std::string& trait : std::exchange(cause.traits, {}))
    cause.traits.insert(std::regex_replace(trait, old, to));
  return cause;
}

/// Whether two short chains are the same but for one op, which only brings or shows the values.
bool differ_in_a_bystander(const Cause& one, const Cause& other) {
  constexpr size_t kMostOps = 4;
  const auto core_of = [](const Cause& cause, const std::string& bystander) {
    Traits core = cause.traits;
    const std::regex name = word(bystander);
    const auto is_its_link = [&](const std::string& trait) {
      return is_link(trait) && std::regex_search(trait, name);
    };
    // An op between two others is no bystander.
    return std::erase_if(core, is_its_link) == 1 ? core : Traits();
  };
  const std::string own = odd_op(one, other);
  const std::string others = odd_op(other, one);
  if (own.empty() || others.empty() || one.ops.size() < 3 || one.ops.size() > kMostOps ||
      one.symptom != other.symptom || one.culprit != other.culprit ||
      op_named(own).family != op_named(others).family)
    return false;
  const Traits core = core_of(one, own);
  return !core.empty() && core == core_of(other, others);
}

/// A wrong rewrite gives wrong values where the shapes happen to fit, and else a wrong shape or an
/// error. Nothing milder explains a wrong value, a death, a hang or a stray access.
bool shows_otherwise(const Cause& wrong, const Cause& other) {
  constexpr size_t kMostOps = 3;
  const auto is_special = [](const Cause& cause) {
    return cause.traits.contains("special values");
  };
  const bool is_mild =
      other.verdict == Verdict::CompileError || other.symptom.starts_with("mismatch of ") ||
      (other.verdict == Verdict::Crash && other.symptom.find("SIG") == std::string::npos);
  if (wrong.verdict != Verdict::Mismatch || !is_mild || wrong.symptom == other.symptom ||
      wrong.ops != other.ops || wrong.culprit != other.culprit || wrong.ops.size() > kMostOps ||
      is_special(wrong) != is_special(other))
    return false;
  if (wrong.ops.size() == 1) return has_attributes_of(wrong, other);
  return !wrong.traits.empty() && has_traits(other.traits, wrong.traits);
}

}  // namespace

Cause cause_of(const Outcome& outcome, const Blame& blame, const Graph& graph) {
  Cause cause{outcome.verdict, outcome.symptom(), blame.culprit, !blame.parts.empty()};
  for (const Node& node : graph.nodes()) cause.ops.emplace(op_name(node));
  cause.traits = traits_in(graph);
  if (outcome.special_values) cause.traits.insert("special values");
  return cause;
}

Cause cause_of(const Outcome& outcome, const Blame& blame, const Graph& graph, const Case& whole) {
  Cause cause = cause_of(outcome, blame, graph);
  if (whole.is_traced) {
    cause.ops = model_ops(whole);
    cause.traits = dynamic_traits(whole);
  } else if (whole.torch != nullptr) {
    cause.ops = whole.torch->ops;
    cause.traits = whole.torch->traits;
    if (outcome.special_values) cause.traits.insert("special values");
  }
  return cause;
}

bool Cause::is_within(const Cause& unreduced) const {
  // Only a reduced failure is blamed on the finer parts of a culprit, which follow a colon.
  return symptom == unreduced.symptom &&
         (culprit == unreduced.culprit || culprit.starts_with(unreduced.culprit + ": ")) &&
         std::ranges::includes(unreduced.ops, ops) &&
         std::ranges::includes(unreduced.traits, traits);
}

bool Cause::leads_to(const Cause& other) const {
  if (traits.empty() || !std::ranges::includes(other.ops, ops) ||
      !std::ranges::includes(other.traits, traits)) {
    return false;
  }
  if (!is_optimisation) return other.is_optimisation || other.ops.size() > ops.size();
  return culprit != other.culprit && is_among(culprit, other.culprit) &&
         has_attributes_of(*this, other);
}

bool Cause::explains(const Cause& other) const {
  if (is_optimisation != other.is_optimisation) return false;
  // Each case triggers the failure in the other's op too.
  if (const std::string own = odd_op(*this, other), others = odd_op(other, *this);
      stand_ins.contains({own, others}) && other.stand_ins.contains({others, own}))
    return explains(with_op_renamed(other, others, own));
  if (shows_otherwise(*this, other)) return true;
  if (verdict != other.verdict) return false;
  if (differ_in_a_bystander(*this, other)) return true;
  const bool same_symptom = symptom == other.symptom;
  if (!is_optimisation) {
    if (ops != other.ops) return false;
    if (same_symptom && (traits == other.traits || verdict == Verdict::CompileError)) return true;
    const bool has_trigger = !traits.empty() && has_traits(other.traits, traits);
    const auto is_shared_attribute = [&](const std::string& trait) {
      return is_attribute(trait) && other.traits.contains(trait);
    };
    return (has_trigger && (same_symptom || has_attributes_of(*this, other))) ||
           std::ranges::count_if(traits, is_shared_attribute) >= 2;
  }
  // Another optimisation may have made the ops on which this one trips.
  if (culprit != other.culprit) {
    const size_t join = culprit.rfind(" + ");
    const std::string last = join == std::string::npos ? culprit : culprit.substr(join + 3);
    return (is_among(culprit, other.culprit) && has_attributes_of(*this, other)) ||
           (verdict != Verdict::Mismatch && same_symptom && is_among(last, other.culprit));
  }
  // One optimisation may have several bugs. A wrong result doesn't say which; an error does.
  if (verdict != Verdict::Mismatch) return same_symptom || ops == other.ops;
  return ops == other.ops && ((same_symptom && traits.size() == other.traits.size() &&
                               has_traits(other.traits, traits)) ||
                              has_attributes_of(*this, other));
}

std::string Cause::text() const {
  std::string words = fmt::format("{} in {}", symptom, ops.empty() ? "no node" : join(ops));
  if (!culprit.empty()) words += ", from " + culprit;
  return traits.empty() ? words : words + " (" + join(traits, "; ") + ")";
}

}  // namespace tgauge
