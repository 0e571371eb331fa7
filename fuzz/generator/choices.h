#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

namespace tgauge {

/// SplitMix64, which gives the same numbers with every standard library.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t next() {
    uint64_t z = state_ += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31U);
  }
  int64_t below(int64_t count) {
    return static_cast<int64_t>(next() % static_cast<uint64_t>(count));
  }
  /// In [0, 1).
  double unit() { return static_cast<double>(next() >> 11U) * 0x1p-53; }

 private:
  uint64_t state_;
};

using ChoiceBytes = std::vector<uint8_t>;

/// Adds the bytes from which `Choices::below(count)` reads `value`.
void append_choice(ChoiceBytes& bytes, int64_t value, int64_t count);

/// The generator's only source of decisions: a seed, or a fuzzer's bytes. Choice 0 is always the
/// simplest, and is what exhausted bytes give.
class Choices {
 public:
  /// The stream of case number `index` in the campaign of `seed`.
  Choices(uint64_t seed, uint64_t index) : random_(Random(Random(seed).next() + index).next()) {}
  explicit Choices(std::span<const uint8_t> bytes) : random_(0), bytes_(bytes), from_bytes_(true) {}

  /// From now on, adds to `record` the bytes that give the same choices.
  void record_in(ChoiceBytes& record) { record_ = &record; }

  int64_t below(int64_t count);
  /// Both ends included.
  int64_t between(int64_t least, int64_t most) { return least + below(most - least + 1); }
  bool chance(double probability);
  /// A position, with a chance in proportion to its weight. Some weight must be positive.
  size_t weighted(std::span<const double> weights);
  size_t weighted(std::initializer_list<double> weights) { return weighted(std::span(weights)); }

  template <class Range>
  auto one_of(const Range& options) {
    return *std::next(std::begin(options), below(std::ssize(options)));
  }
  template <class T>
  T one_of(std::initializer_list<T> options) {
    return one_of(std::span(options));
  }

  template <class Range>
  void shuffle(Range& items) {
    for (int64_t i = 0; i + 1 < std::ssize(items); ++i)
      std::swap(items[i], items[between(i, std::ssize(items) - 1)]);
  }

  /// A generator for bulk data, so that a tensor takes one choice however large it is.
  Random spawn() { return Random(static_cast<uint64_t>(below(int64_t{1} << 32U))); }

 private:
  int64_t read_below(int64_t count);

  Random random_;
  std::span<const uint8_t> bytes_;
  bool from_bytes_ = false;
  ChoiceBytes* record_ = nullptr;
};

}  // namespace tgauge
