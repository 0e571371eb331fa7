#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "ir/case/contract.h"

// Stored contracts name these forms, so a released form never gets wider. To permit more, add a
// form. docs/numerics.md says what each one is and what it hides.

namespace tgauge {

enum class Form : uint8_t {
  RoundedLogits,
  InfiniteLogits,
  OnePassVariance,
  RunningMean,
  WideNormalisation,
  RunningLrn,
  TextbookSoftplus,
  ApproximateSoftplus,
  TextbookLogSumExp,
  RoundedResizeWeights,
  ReorderedResize,
  FiniteClipBounds,
  ModByQuotient,
  SignOfNanIsZero,
  DecimalDefaults,
  LiteralGemm,
  EarlyUnderflow,
  FusedPadding,
  DistributedDequantise,
  NarrowDequantise,
  FakeQuantise,
  ShiftedQuantise,
  CroppingPools,
  DilatedOverhang,
  CountedOverhang,
  CroppingConv,
  IdleReduction,
  ModByInfinity,

  MergedExponentials,
  SimplifiedLogarithms,
  ConstantPowers,
  NegatedExponent,
  RootOfSquare,
  MergedDivisions,
  FactoredScale,
  FactoredBias,
  ScaledHardSwish,
  GateInSixths,

  RequantisedTies,
  RoundedBias,
  RoundedWeights,
  SumInSteps,
  MergedQuantisations,
  LooseRequantisation,

  RoundedWholePositions,
  RoundedResizeTies,
  ForgetfulExtremes,
  UnboundedMasks,
};

enum class Standing : uint8_t {
  /// A contract of format 1 has it with its term, or always if it has no term.
  Original,
  /// The same, but it hides bugs or ONNX forbids it, so no newer built-in contract grants it.
  Retired,
  /// A contract has it only by name.
  Added,
};

struct FormDef {
  Form form;
  std::string_view name;
  /// The term that groups it with others.
  std::optional<Term> term;
  Standing standing = Standing::Original;

  constexpr bool in_format_1() const { return standing != Standing::Added; }
};

inline constexpr auto kForms = [] {
  using enum Form;
  using enum Term;
  using enum Standing;
  return std::to_array<FormDef>({
      {RoundedLogits, "rounded-logits", CompositeForms},
      {InfiniteLogits, "infinite-logits", CompositeForms},
      {OnePassVariance, "one-pass-variance", CompositeForms},
      {RunningMean, "running-mean", CompositeForms},
      {WideNormalisation, "wide-normalisation", CompositeForms},
      {RunningLrn, "running-lrn", CompositeForms},
      {TextbookSoftplus, "textbook-softplus", CompositeForms},
      {ApproximateSoftplus, "approximate-softplus", CompositeForms},
      {TextbookLogSumExp, "textbook-log-sum-exp", CompositeForms},
      {RoundedResizeWeights, "rounded-resize-weights", CompositeForms},
      {ReorderedResize, "reordered-resize", CompositeForms, Added},
      {FiniteClipBounds, "finite-clip-bounds", CompositeForms},
      {ModByQuotient, "mod-by-quotient", CompositeForms},
      {SignOfNanIsZero, "sign-of-nan-is-zero", CompositeForms},
      {DecimalDefaults, "decimal-defaults", CompositeForms},
      {LiteralGemm, "literal-gemm", CompositeForms, Added},
      {EarlyUnderflow, "early-underflow", CompositeForms, Added},
      {FusedPadding, "fused-padding", CompositeForms, Added},
      {DistributedDequantise, "distributed-dequantise", CompositeForms},
      {NarrowDequantise, "narrow-dequantise", CompositeForms, Added},
      {FakeQuantise, "fake-quantise", CompositeForms, Added},
      {ShiftedQuantise, "shifted-quantise", CompositeForms},
      {CroppingPools, "cropping-pools", CompositeForms},
      {DilatedOverhang, "dilated-overhang", CompositeForms},
      {CountedOverhang, "counted-overhang", CompositeForms, Retired},
      {CroppingConv, "cropping-conv", CompositeForms, Retired},
      {IdleReduction, "idle-reduction", CompositeForms, Retired},
      {ModByInfinity, "mod-by-infinity", CompositeForms, Retired},

      {MergedExponentials, "merged-exponentials", Identities},
      {SimplifiedLogarithms, "simplified-logarithms", Identities},
      {ConstantPowers, "constant-powers", Identities},
      {NegatedExponent, "negated-exponent", Identities},
      {RootOfSquare, "root-of-square", Identities},
      {MergedDivisions, "merged-divisions", Identities},
      {FactoredScale, "factored-scale", Identities},
      {FactoredBias, "factored-bias", Identities, Added},
      {ScaledHardSwish, "scaled-hard-swish", Identities},
      {GateInSixths, "gate-in-sixths", Identities, Added},

      {RequantisedTies, "requantised-ties", Requantisation},
      {RoundedBias, "rounded-bias", Requantisation},
      {RoundedWeights, "rounded-weights", Requantisation},
      {SumInSteps, "sum-in-steps", Requantisation},
      {MergedQuantisations, "merged-quantisations", Requantisation},
      {LooseRequantisation, "loose-requantisation", Requantisation, Retired},

      {RoundedWholePositions, "rounded-whole-positions", std::nullopt},
      {RoundedResizeTies, "rounded-resize-ties", std::nullopt, Retired},
      {ForgetfulExtremes, "forgetful-extremes", std::nullopt, Retired},
      {UnboundedMasks, "unbounded-masks", std::nullopt, Retired},
  });
}();

constexpr const FormDef& def_of(Form form) { return kForms[static_cast<size_t>(form)]; }
constexpr std::string_view to_string(Form form) { return def_of(form).name; }

constexpr bool groups_forms(Term term) {
  return std::ranges::any_of(kForms, [&](const FormDef& def) { return def.term == term; });
}

/// What a contract grants, in the order of the tables.
std::vector<Term> terms_of(const Contract& contract);
std::vector<Form> forms_of(const Contract& contract);

/// What a contract of format 1 grants before it names any term.
Contract format_1_base();

static_assert(kForms.size() <= kMostForms);
static_assert(std::ranges::all_of(kForms,
                                  [](const FormDef& def) { return &def_of(def.form) == &def; }),
              "the table follows the order of the enum");

}  // namespace tgauge
