#include "fuzz/guided/entries/support/custom_mutator.h"
#include "fuzz/guided/ptx_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace tgauge::guided;
  return abort_on_exception([&] { return check_ptx_reader({data, data + size}); });
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  using namespace tgauge::guided;
  return mutate_in_place(mutated_text, data, size, max_size, seed);
}
