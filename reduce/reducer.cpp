#include "reduce/reducer.h"

#include <array>

#include "reduce/search.h"
#include "reduce/steps/steps.h"

namespace tgauge {

Reduction reduce(Case failing, const ReduceOptions& options) {
  using namespace reduction;
  // Steps that remove the most come first, and make the checks of the later ones cheap.
  constexpr std::array kSteps = {drop_outputs,    cut_nodes,        bypass_nodes,   drop_operands,
                                 shrink_dims,     drop_unit_axes,   simplify_attrs, simplify_dtypes,
                                 simplify_values, simplify_schedule};
  Search search(std::move(failing), options);
  try {
    for (int64_t before = -1; before != search.improvements();) {
      before = search.improvements();
      for (const auto step : kSteps) step(search);
    }
  } catch (const Search::Cancelled&) {
    return {search.best(), search.checks()};
  }
  return {search.best(), search.checks()};
}

}  // namespace tgauge
