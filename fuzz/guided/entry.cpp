#include "fuzz/guided/entry.h"

#include <fmt/core.h>

#include <cstdlib>

namespace tgauge::guided {

int abort_on_exception(const std::function<Admission()>& test) {
  try {
    return static_cast<int>(test());
  } catch (const std::exception& error) {
    fmt::print(stderr, "found: {}\n", error.what());
    std::abort();
  }
}

}  // namespace tgauge::guided
