#include "backends/interpreter/memory.h"

#include <fmt/core.h>

#include <algorithm>

#include "targets/run_error.h"

namespace tgauge::loops {

Memory::Memory(const Storage& storage, const Tensor* contents)
    : elements_(storage.size), written_(storage.size, contents != nullptr) {
  for (int64_t i = 0; contents != nullptr && i < storage.size; ++i) {
    elements_[i] = is_float(storage.dtype)
                       ? Scalar{.real = contents->real(i)}
                       : Scalar{.integer = static_cast<int64_t>(contents->integer(i))};
  }
}

void Memory::forget() {
  written_.assign(written_.size(), false);
  users_.clear();
}

bool Memory::races(int64_t position, bool writes, const Threads& threads) {
  users_.resize(elements_.size());
  Users& users = users_[position];
  if (users.toucher < threads.first) users.toucher = threads.current;
  const int64_t rival = writes ? users.toucher : users.writer;
  if (writes) users.writer = threads.current;
  return rival >= threads.first && rival != threads.current;
}

Tensor Memory::as_output(const Buffer& buffer) const {
  const auto unwritten = std::ranges::find(written_, false);
  if (unwritten != written_.end()) {
    const Ints index = coordinates_of(unwritten - written_.begin(), buffer.type.shape);
    throw RunError(Verdict::MemoryError, fmt::format("the output {}{} is never written",
                                                     printable(buffer.name), list_text(index)));
  }
  if (is_float(buffer.type.dtype)) {
    std::vector<double> reals(elements_.size());
    std::ranges::transform(elements_, reals.begin(), &Scalar::real);
    return Tensor::from_reals(buffer.type, reals);
  }
  std::vector<Wide> integers(elements_.size());
  std::ranges::transform(elements_, integers.begin(), &Scalar::integer);
  return Tensor::from_integers(buffer.type, integers);
}

}  // namespace tgauge::loops
