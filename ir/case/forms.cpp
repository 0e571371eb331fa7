#include "ir/case/forms.h"

namespace tgauge {

std::vector<Term> terms_of(const Contract& contract) {
  std::vector terms(kAllTerms.begin(), kAllTerms.end());
  std::erase_if(terms, [&](Term term) { return !contract.allows(term); });
  return terms;
}

std::vector<Form> forms_of(const Contract& contract) {
  std::vector<Form> forms;
  for (const FormDef& def : kForms) {
    if (contract.allows(def.form)) forms.push_back(def.form);
  }
  return forms;
}

Contract format_1_base() {
  Contract contract;
  for (const FormDef& def : kForms) {
    if (!def.term && def.in_format_1()) contract.set(def.form, true);
  }
  return contract;
}

}  // namespace tgauge
