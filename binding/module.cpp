#include "binding/binding.h"
#include "ir/base/error.h"
#include "ir/case/case.h"

using namespace tgauge;
using namespace tgauge::binding;

NB_MODULE(_core, module) {
  const auto input_error = nb::exception<InputError>(module, "InputError", PyExc_ValueError);
  const auto undecided = nb::exception<UnsupportedError>(module, "Undecided");
  // Tracebacks show them under the names by which users catch them.
  input_error.attr("__module__") = undecided.attr("__module__") = "tgauge";
  module.attr("VERSION") = std::string(product_version());
  bind_building(module);
  bind_judging(module);
}
