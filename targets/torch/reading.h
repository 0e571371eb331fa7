#pragma once

#include "ir/case/case.h"
#include "targets/worker/message.h"

namespace tgauge {

/// The program and the graph in a worker's reading. The contract, the origin and the metadata come
/// from `like`.
Case case_in(const Message& reading, const Case& like);

/// The graph alone, from a reading's trace and tensors.
Case traced_graph(const std::string& trace, std::vector<Tensor> tensors);

}  // namespace tgauge
