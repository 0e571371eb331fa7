#include "ir/case/forms.h"

#include <fmt/format.h>

#include <map>

#include "bench/bench.h"
#include "bench/form_probes.h"
#include "check/comparison.h"
#include "fuzz/generator/generator.h"
#include "fuzz/support/support.h"
#include "fuzz/target_policies.h"
#include "ir/graph/printer.h"
#include "ir/json/case_json.h"
#include "targets/table.h"

namespace tgauge::bench {
namespace {

Contract with_every_form(Contract contract, bool allowed) {
  for (const FormDef& def : kForms) contract.set(def.form, allowed);
  return contract;
}

/// Counts the answers of one compiler that need each form.
class Needs {
 public:
  explicit Needs(Compiler& target)
      : target_(target),
        narrowest_(with_every_form(target.capabilities().default_contract, false)),
        widest_(with_every_form(narrowest_, true)) {}

  const Contract& narrowest() const { return narrowest_; }

  /// False if the compiler gave an answer that no form permits.
  bool add(const Case& test_case, const Expectations& narrow, std::map<Form, int>& counts) {
    const RunResult run = target_.run_once(test_case, {narrowest_}).result;
    const auto* answer = std::get_if<Answer>(&run);
    const auto is_wrong = [&](const Expectations& expected) {
      return compare(test_case.graph, expected, *answer).verdict == Verdict::Mismatch;
    };
    if (answer == nullptr || !is_wrong(narrow)) return true;
    try {
      if (is_wrong(expectations_for(test_case.graph, widest_))) return false;
    } catch (const Undefined&) {
      return true;
    }
    for (const Form form : forms_of(least_contract(test_case.graph, widest_, *answer))) {
      ++counts[form];
      if (!target_.capabilities().default_contract.allows(form)) keep_example(form, test_case);
    }
    return true;
  }

 private:
  /// Such an answer is a bug of the compiler or a gap in its contract, and a person must say which.
  void keep_example(Form form, const Case& test_case) {
    const fs::path path = fs::read_symlink("/proc/self/exe").replace_filename("forms-bench") /
                          target_.capabilities().default_contract.name /
                          fmt::format("{}-{}.json", to_string(form), examples_++);
    write_file(path, case_text(test_case));
    fmt::print("Its contract lacks a form that this case needs: {}\n", path.string());
  }

  Compiler& target_;
  Contract narrowest_;
  Contract widest_;
  int examples_ = 0;
};

}  // namespace

void forms(const Options& options) {
  const std::string name = options.target.value_or("cpu");
  const auto target = make_compiler({.name = name});
  Needs needs(*target);
  std::map<Form, int> probes;
  for (const DType dtype : {DType::F32, DType::F16, DType::F64}) {
    for (const Graph& graph : form_probes(dtype)) {
      if (!needs.add({.graph = graph}, expectations_for(graph, needs.narrowest()), probes))
        fmt::print("No form permits its answer to this probe:\n{}\n", to_string(graph));
    }
  }

  std::map<Form, int> cases;
  const auto count = static_cast<uint64_t>(20'000 * options.scale);
  Policy policy{.contract = needs.narrowest()};
  if (count > 0)
    policy.profile = without_gaps(policy.profile, learn_support(*target, {.name = name}).gaps);
  for (uint64_t index = 0; index < count; ++index) {
    const Generated made = generate(policy, options.seed, index);
    needs.add(made.test_case, made.expected, cases);
  }

  const Contract& own = target->capabilities().default_contract;
  fmt::print("{} {}: the probes, and the cases among {} generated ones, that need each form\n",
             name, target->capabilities().version, count);
  for (const FormDef& def : kForms) {
    if (!own.allows(def.form) && probes[def.form] + cases[def.form] == 0) continue;
    fmt::print("{:<25}{:>4}{:>6}  {}{}\n", def.name, probes[def.form], cases[def.form],
               own.allows(def.form) ? "in " : "not in ", own.name);
  }
}

}  // namespace tgauge::bench
