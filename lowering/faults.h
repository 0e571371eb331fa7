#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "lowering/stage.h"

namespace tgauge {

/// A bug planted in the built-in pipeline, by which the fuzzer is measured.
enum class Fault : uint8_t {
  None,

  UnsplitScales,
  TransposedWeightsOrder,
  DivideBeforeDequantise,
  OutputTakesInputScale,
  IntegerEpsilon,

  SubFromZero,
  TransposeMergeOrder,
  DivByShift,
  ReassociateUnderStrict,
  CseIgnoresAttributes,
  CastSkipsNarrowing,

  UnsummedBroadcast,
  RecomputeOverwritten,
  OverwrittenKeepsGradient,
  MaxFromZero,
  ConcatOverrun,
  NegativeIndexUnwrapped,

  StrideIgnoresPadding,
  BroadcastAdvances,
  ReshapeWithoutCopy,
  ViewLosesOffset,
  ConstantNotRelaid,

  DroppedTileTail,
  FuseIncompleteReduction,
  FusePastConsumer,
  ReorderUnderStrict,
  ParallelReduction,
  InlineForgetsViews,
  InterchangeAgainstDependence,
  FuseAcrossBackwardDependence,
  ParallelScatter,

  UnmaskedVectorTail,
  PeelSkipsOne,
  VectoriseCarriedDependence,

  PromoteWithoutCopyIn,
  PromoteWithoutCopyOut,

  InPlaceOverLiveValue,
  InPlaceAcrossLayouts,
  ReuseLiveBuffer,

  MissingTailGuard,
  DroppedCapture,
  MissingBarrier,
  ReturnBeforeBarrier,
  ShuffleSkipsLevel,
  FragmentOrder,
  WrongSwizzle,
  StridesInElements,
  WrongExpectedBytes,
  MissingTileWait,
  MissingProxyFence,
  ReuseWithoutWait,

  GatherAsContiguous,
  ReduceMaskedLanes,
};

struct FaultInfo {
  Fault fault;
  std::string_view name;
  /// The first stage that is wrong.
  Stage stage;
  std::string_view summary;
  /// One under which it shows.
  std::string_view contract = "cpu";

  /// The flags of `tgauge fuzz` that make the cases which it needs, if any.
  std::string_view flags;

  /// The quickest target on which it shows.
  std::string_view target() const {
    if (stage == Stage::Gpu) return "cuda-sim";
    return stage < Stage::Llvm ? "loops" : "cpu:O0";
  }
};

std::span<const FaultInfo> all_faults();

/// An empty name is `Fault::None`. Rejects an unknown one.
Fault parse_fault(std::string_view name);

}  // namespace tgauge
