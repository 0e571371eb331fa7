#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

// NOLINTBEGIN(readability-identifier-naming): the names are libFuzzer's.
extern "C" {
int LLVMFuzzerInitialize(int* argc, char*** argv);
int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);
}
// NOLINTEND(readability-identifier-naming)

namespace tgauge::guided {

/// Whether an input may join the corpus, in libFuzzer's numbers.
enum class Admission : int8_t { Allowed = 0, Refused = -1 };

/// Runs the test of one input. Any exception is a finding: this prints it and aborts, upon which
/// libFuzzer saves the input.
int abort_on_exception(const std::function<Admission()>& test);

}  // namespace tgauge::guided
