#include "ir/ops/op.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ir/base/error.h"
#include "ir/base/limits.h"
#include "ir/routine/text.h"
#include "ir/routine/verifier.h"

namespace tgauge {
namespace {

double as_f32(double value) {
  const auto single = static_cast<float>(value);
  require(std::isfinite(single), "{} is not a finite f32 number", value);
  return single;
}

std::string checked_choice(const AttrSpec& spec, const std::string& word) {
  const auto matches = [&](std::string_view choice) {
    return choice == word || lowercase(choice) == lowercase(word);
  };
  const auto found = std::ranges::find_if(spec.choices, matches);
  if (found != spec.choices.end()) return std::string(*found);
  if (std::ranges::any_of(spec.lacked_choices, matches)) {
    unsupported("{} is not supported", in_quotes(word));
  }
  reject("{} is unknown; choose from {}", in_quotes(word), join(spec.choices));
}

void check_arity(const Call& call) {
  const OpDef& def = call.op.def();
  const auto [least, most] = def.operands;
  if (call.count() < least || call.count() > most) {
    std::string wanted = counted(least, "operand");
    if (most != least) wanted = fmt::format("{} to {} operands", least, most);
    if (most == Arity::kAny) wanted = "at least " + counted(least, "operand");
    Names moved;
    for (const AttrSpec& spec : def.attrs) {
      if (spec.operand >= 0) moved.push_back(spec.name);
    }
    const bool explain = call.count() > most && !moved.empty();
    reject("it takes {}, not {}{}", wanted, call.count(),
           explain ? fmt::format("; give {} under \"attrs\"", join(moved)) : "");
  }
  const int64_t needed = most == Arity::kAny ? call.count() : least;
  for (int64_t i = 0; i < needed; ++i) require(call.has(i), "operand {} can't be left out", i);
}

}  // namespace

std::string_view to_string(Family family) {
  constexpr std::array kNames = {"elementwise", "movement",   "irregular",   "reducing",
                                 "window",      "activation", "normalising", "quantised",
                                 "layer",       "selecting"};
  return kNames[static_cast<size_t>(family)];
}

std::string to_string(const Attr& attr) {
  if (const auto* integer = std::get_if<int64_t>(&attr)) return std::to_string(*integer);
  if (const auto* real = std::get_if<double>(&attr)) {
    return fmt::format("{}", static_cast<float>(*real));
  }
  if (const auto* ints = std::get_if<Ints>(&attr)) return list_text(*ints);
  if (const auto* reals = std::get_if<Reals>(&attr)) {
    return fmt::format("[{}]", fmt::join(std::vector<float>(reals->begin(), reals->end()), ", "));
  }
  return std::get<std::string>(attr);
}

AttrSpec AttrSpec::from_opset(int opset) const {
  AttrSpec spec = *this;
  spec.since = opset;
  return spec;
}

AttrSpec AttrSpec::needed() const {
  AttrSpec spec = *this;
  spec.required = true;
  spec.fallback.reset();
  return spec;
}

AttrSpec AttrSpec::as_operand(int position, int opset) const {
  AttrSpec spec = *this;
  spec.operand = position;
  spec.operand_since = opset;
  return spec;
}

AttrSpec AttrSpec::lacking(Names lacked) const {
  AttrSpec spec = *this;
  spec.lacked_choices = std::move(lacked);
  return spec;
}

Attr AttrSpec::canonical(Attr value) const {
  const auto* integer = std::get_if<int64_t>(&value);
  const auto* word = std::get_if<std::string>(&value);
  const auto* ints = std::get_if<Ints>(&value);
  switch (kind) {
    case AttrKind::Int: require(integer != nullptr, "it must be a whole number"); return value;
    case AttrKind::Flag:
      require(integer != nullptr && (*integer == 0 || *integer == 1), "it must be 0 or 1");
      return value;
    case AttrKind::Real:
      if (integer != nullptr) return as_f32(static_cast<double>(*integer));
      require(std::holds_alternative<double>(value), "it must be a number");
      return as_f32(std::get<double>(value));
    case AttrKind::Choice:
      if (word == nullptr) reject("it must be one of {}", join(choices));
      return checked_choice(*this, *word);
    case AttrKind::DType:
      require(integer != nullptr || word != nullptr, "it must be a dtype's name, such as \"f32\"");
      return std::string(
          to_string(word != nullptr ? parse_dtype(*word) : dtype_from_onnx(*integer)));
    case AttrKind::Text:
    case AttrKind::Program: require(word != nullptr, "it must be a string"); return value;
    case AttrKind::Ints:
      require(ints != nullptr, "it must be a list of whole numbers");
      return value;
    case AttrKind::Reals:
      if (ints != nullptr) value = Reals(ints->begin(), ints->end());
      require(std::holds_alternative<Reals>(value), "it must be a list of numbers");
      for (double& real : std::get<Reals>(value)) real = as_f32(real);
      return value;
  }
  broken("unknown attribute kind");
}

const AttrSpec* OpDef::find_attr(std::string_view attr) const {
  const auto found = std::ranges::find(attrs, attr, &AttrSpec::name);
  return found == attrs.end() ? nullptr : &*found;
}

const AttrSpec& OpDef::attr_named(std::string_view attr) const {
  if (const AttrSpec* spec = find_attr(attr)) return *spec;
  Names known;
  for (const AttrSpec& spec : attrs) known.push_back(spec.name);
  reject("{} has no attribute {}; {}", name, in_quotes(attr), suggestion(attr, known));
}

DTypeSet OpDef::dtypes_in(int opset) const {
  DTypeSet allowed;
  for (const DTypesSince& gain : dtypes) {
    if (gain.opset <= opset) allowed = allowed | gain.dtypes;
  }
  return allowed;
}

Operation::Operation(const OpDef& def, Attrs attrs) : def_(&def), attrs_(std::move(attrs)) {
  for (auto& [name, value] : attrs_) {
    const AttrSpec& spec = def.attr_named(name);
    at_place("attribute \"" + name + '"', [&] { value = spec.canonical(std::move(value)); });
  }
  for (const AttrSpec& spec : def.attrs) {
    require(!spec.required || has(spec.name), "{} needs the attribute \"{}\"", def.name, spec.name);
  }
  for (const AttrSpec& spec : def.attrs) {
    if (spec.kind != AttrKind::Program) continue;
    routine::Routine program = at_place(fmt::format("its {}", spec.name),
                                        [&] { return routine::parse(choice(spec.name)); });
    bodies_.push_back({spec.name, std::make_shared<const routine::Routine>(std::move(program))});
  }
}

Operation::Operation(routine::Routine program) : def_(&def_of(Op::Loops)) {
  constexpr const char* kAttr = "program";
  routine::verify(program);
  attrs_[kAttr] = to_string(program);
  bodies_.push_back({kAttr, std::make_shared<const routine::Routine>(std::move(program))});
}

const Body* Operation::body(std::string_view attr) const {
  const auto found = std::ranges::find(bodies_, attr, &Body::attr);
  return found == bodies_.end() ? nullptr : &*found;
}

const Attr* Operation::find(std::string_view attr) const {
  if (const auto given = attrs_.find(attr); given != attrs_.end()) return &given->second;
  const AttrSpec* spec = def_->find_attr(attr);
  return spec != nullptr && spec->fallback ? &*spec->fallback : nullptr;
}

const Attr& Operation::get(std::string_view attr) const {
  const Attr* value = find(attr);
  if (value == nullptr) broken(fmt::format("{} has no value for {}", name(), attr));
  return *value;
}

const Ints& Operation::ints(std::string_view attr) const {
  static const Ints none;
  return has(attr) ? std::get<Ints>(get(attr)) : none;
}

const Reals& Operation::reals(std::string_view attr) const {
  static const Reals none;
  return has(attr) ? std::get<Reals>(get(attr)) : none;
}

Types infer_types(const Call& call) {
  const OpDef& def = call.op.def();
  check_arity(call);
  require(call.has(def.typed_operand), "operand {} can't be left out", def.typed_operand);
  const DType dtype = call.dtype(def.typed_operand);
  if (def.lacked_dtypes.contains(dtype)) {
    unsupported("{} on {} is not supported", def.name, to_string(dtype));
  }
  if (const DTypeSet allowed = def.dtypes_in(limits::kNewestOpset); !allowed.contains(dtype)) {
    reject("it doesn't take {}; Cast to one of {}", to_string(dtype), to_string(allowed));
  }
  Types results = def.infer(call);
  for (const TensorType& result : results) check_shape(result.shape);
  return results;
}

int first_opset(const Call& call) {
  const OpDef& def = call.op.def();
  const DType dtype = call.dtype(def.typed_operand);
  int opset = std::ranges::find_if(def.dtypes, [&](const DTypesSince& gain) {
                return gain.dtypes.contains(dtype);
              })->opset;
  for (int64_t i = 0; i < call.count(); ++i)
    opset = std::max(opset, call.has(i) ? def_of(call.dtype(i)).since : 1);
  for (const auto& [name, value] : call.op.attrs()) {
    const AttrSpec& spec = *def.find_attr(name);
    if (spec.kind == AttrKind::DType) opset = std::max(opset, def_of(call.op.dtype(name)).since);
    if (spec.fallback != value) opset = std::max(opset, spec.since);
  }
  return def.first_opset != nullptr ? std::max(opset, def.first_opset(call)) : opset;
}

}  // namespace tgauge
