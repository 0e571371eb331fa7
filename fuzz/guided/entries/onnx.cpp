#include <algorithm>

#include "fuzz/guided/case_readers.h"
#include "fuzz/guided/protobuf_mutation.h"

namespace {

std::string with_libfuzzers_mutation(std::string bytes) {
  constexpr size_t kMostGrowth = 32;
  const size_t size = bytes.size();
  bytes.resize(size + kMostGrowth);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
  return bytes;
}

}  // namespace

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace tgauge::guided;
  return abort_on_exception(
      [&] { return check_onnx_reader({reinterpret_cast<const char*>(data), size}); });
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  tgauge::Random random(seed);
  const std::string model = tgauge::guided::mutated_message(
      {reinterpret_cast<const char*>(data), size}, random, with_libfuzzers_mutation);
  if (model.size() > max_size) return LLVMFuzzerMutate(data, size, max_size);
  std::ranges::copy(model, data);
  return model.size();
}
