#pragma once

#include <cstdint>

/// What one case may ask for. docs/case-format.md lists these for users.
namespace tgauge::limits {

inline constexpr int64_t kRank = 16;
inline constexpr int64_t kTensorElements = int64_t{1} << 28;
inline constexpr int64_t kGraphElements = int64_t{1} << 32;
inline constexpr int64_t kNodes = 200'000;
inline constexpr int64_t kResultsPerNode = 65'536;
/// Multiply-adds and element operations, as `estimated_work` counts them.
inline constexpr double kWork = 1e12;
/// The bytes of all inputs and constants together.
inline constexpr int64_t kStoredBytes = int64_t{1} << 32;
inline constexpr int64_t kJsonBytes = int64_t{32} << 20;
/// Parsed, each of these takes many times its few bytes of text.
inline constexpr int64_t kJsonValues = 3'000'000;
inline constexpr int64_t kJsonKeys = 50'000;
inline constexpr int64_t kJsonObjects = 1'000'000;
inline constexpr int64_t kJsonDepth = 64;
/// Protobuf's own limit.
inline constexpr int64_t kOnnxBytes = (int64_t{1} << 31) - 1;
/// The nodes, tensors, attributes and names in one ONNX file.
inline constexpr int64_t kOnnxObjects = 2'000'000;
/// The operations that ONNX import may spend on computing shape-like operands.
inline constexpr double kShapeWork = 2e6;
/// The runs of a case file, the trips of all of a model's loops in one run, and how deep its
/// branches, loops and functions are nested.
inline constexpr int64_t kRuns = 1'000;
inline constexpr int64_t kTrips = 10'000;
inline constexpr int64_t kNesting = 24;
/// The values that a loop's condition needs after the first trip.
inline constexpr int64_t kConditionBytes = int64_t{1} << 26;
/// The steps that one op is unrolled to, such as an LSTM's time steps or the k of a TopK.
inline constexpr int64_t kUnrolledSteps = 8'192;
/// The steps of a schedule, and the largest size in one.
inline constexpr int64_t kSteps = 10'000;
inline constexpr int64_t kStepSize = 65'536;
/// A loop program's lines, the names, numbers and signs of one, how deep its blocks and its
/// expressions are nested, and the magnitude of a loop's bound.
inline constexpr int64_t kLoopLines = 2'000;
inline constexpr int64_t kLoopLineTokens = 1'000;
inline constexpr int64_t kLoopDepth = 32;
inline constexpr int64_t kLoopBound = int64_t{1} << 32;

/// The newest opset whose changes the op table and import have been checked against.
inline constexpr int kNewestOpset = 29;

}  // namespace tgauge::limits
