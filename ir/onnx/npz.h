#pragma once

#include <string>
#include <vector>

#include "ir/base/files.h"
#include "ir/base/tensor.h"

namespace tgauge {

struct NamedTensor {
  std::string name;
  Tensor data;
};

/// The arrays that `numpy.savez` or `numpy.savez_compressed` wrote, in the file's order.
std::vector<NamedTensor> read_npz(const fs::path& path);

}  // namespace tgauge
