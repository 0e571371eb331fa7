#include "ir/case/case.h"

namespace tgauge {

Case Case::with_graph(Graph changed) const {
  return {.graph = std::move(changed),
          .schedule = schedule,
          .contract = contract,
          .opset = opset,
          .origin = origin,
          .metadata = metadata};
}

std::string_view product_version() { return TGAUGE_VERSION; }

}  // namespace tgauge
