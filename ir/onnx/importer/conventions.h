#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

/// ONNX permits two lengths for the results of a few nodes, and a case's shapes are static. So
/// import reads a model under one set of conventions after another, until one fits.
namespace tgauge::importer {

/// How (limit - start) / delta is rounded for a Range of floats.
enum class RangeQuotient : uint8_t {
  /// As in ONNX's evaluator.
  Double,
  /// The difference is in the operands' precision, as in ONNX's shape inference.
  Mixed,
  /// As in the function that ONNX defines Range by.
  Single,
};

struct Conventions {
  RangeQuotient range = RangeQuotient::Double;
  /// A Resize multiplies a length by its scale in f32.
  bool resize_in_f32 = false;
  /// `ceil_mode` acts on a VALID pool, as in shape inference and against the text.
  bool valid_pool_rounds_up = false;
};

/// The conventions that have mattered to a model so far.
struct Doubts {
  bool range = false;
  bool resize = false;
  bool valid_pool = false;
  /// The results whose length depends on rounding. Each of their lengths is legal.
  std::set<std::string> rounded_results;
  /// Describes a node to which shape inference gives a length that no convention of ours does.
  std::string dispute;

  /// Whether these conventions differ from the usual ones only in what has mattered.
  bool are_worth_trying(const Conventions& conventions) const {
    return (range || conventions.range == RangeQuotient::Double) &&
           (resize || !conventions.resize_in_f32) &&
           (valid_pool || !conventions.valid_pool_rounds_up);
  }
};

/// Those that follow the text come first.
inline std::vector<Conventions> all_conventions() {
  using enum RangeQuotient;
  std::vector<Conventions> all;
  for (const bool rounds_up : {false, true}) {
    for (const bool in_f32 : {false, true}) {
      for (const RangeQuotient range : {Double, Mixed, Single})
        all.push_back({range, in_f32, rounds_up});
    }
  }
  return all;
}

}  // namespace tgauge::importer
