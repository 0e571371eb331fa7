#include "fuzz/guided/case_readers.h"
#include "fuzz/guided/entries/support/custom_mutator.h"

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace tgauge::guided;
  return abort_on_exception(
      [&] { return check_onnx_reader({reinterpret_cast<const char*>(data), size}); });
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  using namespace tgauge::guided;
  return mutate_in_place(mutated_message, data, size, max_size, seed);
}
