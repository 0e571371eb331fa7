#include "fuzz/guided/differential.h"

#include <cstdlib>

#include "ir/base/error.h"

namespace {

std::optional<tgauge::guided::Differential> differential;

}  // namespace

/// libFuzzer leaves alone the flags that start with two dashes.
int LLVMFuzzerInitialize(int* argc, char*** argv) {  // NOLINT(readability-non-const-parameter)
  const auto flag = [&](std::string_view prefix) {
    std::string_view value;
    for (const std::string_view word : std::span(*argv, *argc)) {
      if (word.starts_with(prefix)) value = word.substr(prefix.size());
    }
    return value;
  };
  try {
    differential.emplace(tgauge::guided::DifferentialOptions{flag("--target="), flag("--contract="),
                                                             flag("--fault=")});
    return 0;
  } catch (const tgauge::InputError& error) {
    fmt::print(stderr, "{}\n", error.what());
    std::exit(2);
  }
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  const tgauge::ChoiceBytes mutant = differential->mutated({data, size}, seed);
  if (mutant.size() > max_size) return LLVMFuzzerMutate(data, size, max_size);
  std::ranges::copy(mutant, data);
  return mutant.size();
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  return tgauge::guided::abort_on_exception([&] { return differential->check({data, size}); });
}
