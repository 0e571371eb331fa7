#include "fuzz/guided/case_readers.h"

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace tgauge::guided;
  return abort_on_exception(
      [&] { return check_json_reader({reinterpret_cast<const char*>(data), size}); });
}
