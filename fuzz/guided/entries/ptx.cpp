#include "fuzz/guided/ptx_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace tgauge::guided;
  return abort_on_exception([&] { return check_ptx_reader({data, data + size}); });
}
