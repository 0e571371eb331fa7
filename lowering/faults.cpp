#include "lowering/faults.h"

#include <array>

#include "ir/base/error.h"
#include "ir/base/text.h"

namespace tgauge {
namespace {

using enum Fault;
using enum Stage;

constexpr auto kFaults = std::to_array<FaultInfo>({
    {UnsplitScales, "unsplit-scales", Quantised,
     "each group of a convolution gets the first group's scales", "portable"},
    {TransposedWeightsOrder, "transposed-weights-order", Quantised,
     "a transposed convolution's weights are split by output channel, not as they are stored",
     "portable"},
    {DivideBeforeDequantise, "divide-before-dequantise", Quantised,
     "c / x becomes a table before x has its scale and zero point"},
    {OutputTakesInputScale, "output-takes-input-scale", Quantised,
     "a view of quantised bytes gives its output the input's scale"},
    {IntegerEpsilon, "integer-epsilon", Quantised,
     "a normalisation's epsilon is rounded to whole steps, which is none", "portable"},

    {SubFromZero, "sub-from-zero", Simplified, "0 - x becomes x"},
    {TransposeMergeOrder, "transpose-merge-order", Simplified,
     "two transposes are merged in the wrong order"},
    {DivByShift, "div-by-shift", Simplified,
     "signed division by a power of two becomes a bare shift, which rounds down"},
    {ReassociateUnderStrict, "reassociate-under-strict", Simplified,
     "float constants are gathered whatever the contract says", "strict"},
    {CseIgnoresAttributes, "cse-ignores-attributes", Simplified,
     "nodes that differ only in their attributes are merged"},
    {CastSkipsNarrowing, "cast-skips-narrowing", Simplified,
     "the first of two casts is dropped even if it loses digits"},

    {UnsummedBroadcast, "unsummed-broadcast", Gradients,
     "a gradient isn't summed over a broadcast, but taken from its first place", "cpu", "--grad"},
    {RecomputeOverwritten, "recompute-overwritten", Gradients,
     "a value is recomputed from an element that has since been overwritten", "cpu",
     "--grad --loops"},
    {OverwrittenKeepsGradient, "overwritten-keeps-gradient", Gradients,
     "an element's gradient also goes to the value that was overwritten there", "cpu",
     "--grad --loops"},
    {MaxFromZero, "max-from-zero", Loops, "ReduceMax and MaxPool start from 0"},
    {ConcatOverrun, "concat-overrun", Loops,
     "the copy of Concat's last operand runs one step too far"},
    {NegativeIndexUnwrapped, "negative-index-unwrapped", Loops,
     "a negative index isn't counted from the back"},

    {StrideIgnoresPadding, "stride-ignores-padding", Layouts,
     "a view of padded rows gets the strides of unpadded ones"},
    {BroadcastAdvances, "broadcast-advances", Layouts, "a broadcast axis keeps its stride"},
    {ReshapeWithoutCopy, "reshape-without-copy", Layouts,
     "a transposed view is reshaped without a copy"},
    {ViewLosesOffset, "view-loses-offset", Layouts, "a view of a slice forgets where that starts"},
    {ConstantNotRelaid, "constant-not-relaid", Layouts,
     "a constant gets a new layout, and its elements stay where they were"},

    {DroppedTileTail, "dropped-tile-tail", Scheduled, "a split leaves out its remainder"},
    {FuseIncompleteReduction, "fuse-incomplete-reduction", Scheduled,
     "a fused loop reads a reduction before it is complete"},
    {FusePastConsumer, "fuse-past-consumer", Scheduled,
     "a producer is fused into its last consumer, past an earlier one"},
    {ReorderUnderStrict, "reorder-under-strict", Scheduled,
     "the loops of a float sum are reordered whatever the contract says", "strict"},
    {ParallelReduction, "parallel-reduction", Scheduled, "threads share one accumulator"},
    {InlineForgetsViews, "inline-forgets-views", Scheduled,
     "an inlined producer is dropped while a view of it is still read"},

    {InterchangeAgainstDependence, "interchange-against-dependence", Scheduled,
     "two loops are interchanged although a read and a write change places", "cpu", "--loops"},
    {FuseAcrossBackwardDependence, "fuse-across-backward-dependence", Scheduled,
     "two loops are fused although the second needs a later iteration of the first", "cpu",
     "--loops"},
    {ParallelScatter, "parallel-scatter", Scheduled,
     "threads share out writes through an indirect index", "cpu", "--loops"},
    {UnmaskedVectorTail, "unmasked-vector-tail", Vectorised, "the last vector runs all its lanes"},
    {PeelSkipsOne, "peel-skips-one", Vectorised, "a peeled tail starts one iteration late"},
    {VectoriseCarriedDependence, "vectorise-carried-dependence", Vectorised,
     "a loop becomes a vector although one iteration needs the one before"},

    {PromoteWithoutCopyIn, "promote-without-copy-in", Promoted,
     "a promoted accumulator doesn't start from its value so far"},
    {PromoteWithoutCopyOut, "promote-without-copy-out", Promoted,
     "a promoted tile isn't written back, though a later kernel reads it"},

    {InPlaceOverLiveValue, "in-place-over-live-value", Bufferised,
     "a result overwrites an operand that a later kernel needs"},
    {InPlaceAcrossLayouts, "in-place-across-layouts", Bufferised,
     "a result overwrites an operand that it reads in another order"},
    {ReuseLiveBuffer, "reuse-live-buffer", Bufferised,
     "a storage is reused while a view of it is still to be read"},

    {MissingTailGuard, "missing-tail-guard", Gpu, "the last block runs all its threads", "cuda"},
    {DroppedCapture, "dropped-capture", Gpu,
     "a launch doesn't pass the constants that its kernel captures", "cuda"},
    {MissingBarrier, "missing-barrier", Gpu, "threads read each other's results without a barrier",
     "cuda"},
    {ReturnBeforeBarrier, "return-before-barrier", Gpu,
     "a thread without work returns, though a barrier follows", "cuda"},
    {ShuffleSkipsLevel, "shuffle-skips-level", Gpu, "a warp's reduction joins only 16 lanes",
     "cuda"},
    {FragmentOrder, "fragment-order", Gpu,
     "the halves of a pair are swapped in an mma's right factor", "cuda"},
    {WrongSwizzle, "wrong-swizzle", Gpu, "a tile is addressed with half its map's swizzle", "cuda"},
    {StridesInElements, "strides-in-elements", Gpu,
     "a tensor map's strides count elements, not bytes", "cuda"},
    {WrongExpectedBytes, "wrong-expected-bytes", Gpu,
     "an mbarrier doesn't expect the bytes that are filled in", "cuda"},
    {MissingTileWait, "missing-tile-wait", Gpu, "a tile is read without waiting for its copy",
     "cuda"},
    {MissingProxyFence, "missing-proxy-fence", Gpu,
     "a tile is stored without a fence after its writes", "cuda"},
    {ReuseWithoutWait, "reuse-without-wait", Gpu,
     "a storage is overwritten while another stream may read it", "cuda"},

    {GatherAsContiguous, "gather-as-contiguous", Llvm,
     "a vector load with any stride reads neighbouring elements"},
    {ReduceMaskedLanes, "reduce-masked-lanes", Llvm,
     "a vector reduction takes in the lanes that are masked off"},
});

}  // namespace

std::span<const FaultInfo> all_faults() { return kFaults; }

Fault parse_fault(std::string_view name) {
  if (name.empty()) return Fault::None;
  Names known;
  for (const FaultInfo& info : kFaults) {
    if (info.name == name) return info.fault;
    known.push_back(info.name);
  }
  reject("unknown fault {}; {}", in_quotes(name), suggestion(name, known));
}

}  // namespace tgauge
