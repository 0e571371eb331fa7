#include "ir/case/contract.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "ir/base/error.h"
#include "ir/base/text.h"
#include "ir/case/contract_options.h"
#include "ir/case/contract_versions.h"
#include "ir/case/forms.h"
#include "ir/ops/op.h"

namespace tgauge {

std::string_view to_string(Term term) {
  constexpr std::array kNames = {"function-error",  "excess-precision", "reduction-order",
                                 "composite-forms", "reassociation",    "identities",
                                 "range-guard",     "reduced-multiply", "requantisation"};
  return kNames[static_cast<size_t>(term)];
}

std::optional<Function> function_for(Op op) {
  static const auto functions = [] {
    std::array<std::optional<Function>, kOpCount> by_op;
    for (size_t i = 0; i < kFunctionNames.size(); ++i)
      by_op[index_of(op_named(kFunctionNames[i]).id)] = static_cast<Function>(i);
    return by_op;
  }();
  return functions[index_of(op)];
}

void Contract::set(Term term, bool allowed) {
  terms[static_cast<size_t>(term)] = allowed;
  for (const FormDef& def : kForms) {
    if (def.term == term && (!allowed || def.in_format_1()))
      forms[static_cast<size_t>(def.form)] = allowed;
  }
}

void Contract::set(Form form, bool allowed) {
  forms[static_cast<size_t>(form)] = allowed;
  const std::optional<Term> term = def_of(form).term;
  if (!term) return;
  terms[static_cast<size_t>(*term)] = std::ranges::any_of(
      kForms, [&](const FormDef& def) { return def.term == term && allows(def.form); });
}

Contract Contract::without(Form form) const {
  Contract narrower = *this;
  narrower.set(form, false);
  return narrower;
}

Contract Contract::without(Term term) const {
  Contract narrower = *this;
  narrower.set(term, false);
  return narrower;
}

FunctionError Contract::error(Function function, DType dtype) const {
  if (!allows(Term::FunctionError)) return {};
  return function_errors[static_cast<size_t>(function)][float_column(dtype)];
}

DType Contract::accumulator(DType dtype) const {
  const bool widened = allows(Term::ReductionOrder) && halves_accumulate_in_f32;
  return widened && kHalves.contains(dtype) ? DType::F32 : dtype;
}

FunctionError larger_of(const FunctionError& one, const FunctionError& other) {
  return {std::max(one.ulps, other.ulps), std::max(one.ulps_per_log, other.ulps_per_log),
          std::max(one.absolute, other.absolute), std::max(one.per_argument, other.per_argument)};
}

const Contract* find_contract(std::string_view name) {
  const std::string_view stem = without_version(name);
  const size_t plus = stem.rfind('+');
  const auto option =
      std::ranges::find(contract_options(), stem.substr(plus + 1), &ContractOption::name);
  if (option == contract_options().end()) {
    const Contract* newest = nullptr;
    for (const BuiltinContract& builtin : builtin_contracts()) {
      const Contract& contract = builtin.contract;
      if (contract.name == name || without_version(contract.name) == name) newest = &contract;
    }
    return newest;
  }
  const std::string_view rest = plus == std::string_view::npos ? "portable" : stem.substr(0, plus);
  const Contract* base = find_contract(fmt::format("{}{}", rest, name.substr(stem.size())));
  if (base == nullptr || base->name.find(fmt::format("+{}", option->name)) != std::string::npos)
    return nullptr;
  static std::mutex mutex;
  static std::map<std::string, Contract> made;
  const Contract changed = with_option(*base, *option);
  const std::scoped_lock lock(mutex);
  return &made.try_emplace(changed.name, changed).first->second;
}

const Contract& contract_named(std::string_view name) {
  if (const Contract* contract = find_contract(name)) return *contract;
  Names known;
  for (const BuiltinContract& builtin : builtin_contracts())
    known.emplace_back(builtin.contract.name);
  for (const ContractOption& option : contract_options()) known.push_back(option.name);
  reject("unknown contract {}; {}", in_quotes(name), suggestion(name, known));
}

}  // namespace tgauge
