#pragma once

#include <cstdint>
#include <vector>

#include "backends/interpreter/scalar.h"
#include "lowering/loops/program.h"

namespace tgauge::loops {

/// Numbers the iterations of all parallel loops as they run.
struct Threads {
  int64_t started = 0;
  /// Those of the loop that is running are this one and up.
  int64_t first = 0;
  /// 0 outside any parallel loop.
  int64_t current = 0;
};

/// The contents of one storage, with what it takes to see their misuse.
class Memory {
 public:
  Memory() = default;
  Memory(const Storage& storage, const Tensor* contents);

  bool is_written(int64_t position) const { return written_[position]; }
  Scalar read(int64_t position) const { return elements_[position]; }
  void write(int64_t position, Scalar value) {
    elements_[position] = value;
    written_[position] = true;
  }
  /// For a local buffer, at the start of its loop's body.
  void forget();

  /// Notes an access inside a parallel loop, and says whether another iteration's conflicts with
  /// it.
  bool races(int64_t position, bool writes, const Threads& threads);

  /// Throws a `RunError` if an element was never written.
  Tensor as_output(const Buffer& buffer) const;

 private:
  /// The last iteration that wrote an element, and the first of this loop that touched it.
  struct Users {
    int64_t writer = 0;
    int64_t toucher = 0;
  };

  std::vector<Scalar> elements_;
  std::vector<bool> written_;
  /// Empty until a parallel loop comes.
  std::vector<Users> users_;
};

}  // namespace tgauge::loops
