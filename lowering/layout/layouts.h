#pragma once

#include <map>

#include "lowering/loops/program.h"
#include "lowering/options.h"

namespace tgauge::loops {

/// The strides of each value that the schedule gives a layout. `names` has each value's, by id.
std::map<ValueId, Ints> chosen_layouts(const Graph& graph, const std::vector<std::string>& names,
                                       const LoweringOptions& options);

/// The `size` elements of a storage that holds `data` as `buffer`. The padding is zero.
Tensor laid_out(const Tensor& data, const Buffer& buffer, int64_t size, Fault fault);

}  // namespace tgauge::loops
