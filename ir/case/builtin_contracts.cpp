#include <algorithm>
#include <initializer_list>

#include "ir/case/forms.h"

// Stored cases name these contracts by version. To change one that has been released, add its
// next version after it and leave the old one as it is.

namespace tgauge {
namespace {

using enum Form;
using enum Function;

constexpr DTypeSet kWideFloats = kFloats - kHalves;

void grant(Contract& contract, std::initializer_list<Term> terms) {
  for (const Term term : terms) contract.set(term, true);
}

void set_error(Contract& contract, std::initializer_list<Function> functions, DTypeSet dtypes,
               FunctionError error) {
  for (const Function function : functions) {
    for (const DType dtype : dtypes.members()) {
      contract.function_errors[static_cast<size_t>(function)][float_column(dtype)] = error;
    }
  }
}

/// IEEE 754 doesn't fix these functions, so they get the accuracy of a good C library.
Contract strict() {
  Contract contract = format_1_base();
  contract.name = "strict@1";
  grant(contract, {Term::FunctionError});
  set_error(contract, {Exp, Log, Sin, Cos, Atan, Asin, Acos, Tanh, Erf, Pow}, kFloats, {1});
  set_error(contract, {Tanh}, kWideFloats, {3});
  set_error(contract, {Erf}, kWideFloats, {2});
  return contract;
}

Contract cpu() {
  Contract contract = strict();
  contract.name = "cpu@1";
  grant(contract, {Term::ExcessPrecision, Term::ReductionOrder});
  contract.flush_subnormals = false;
  contract.reciprocal = false;
  contract.halves_accumulate_in_f32 = true;
  return contract;
}

/// libdevice documents at most 2 ulp from the rounded result for these, and an atomic sum flushes.
Contract cuda() {
  Contract contract = cpu();
  contract.name = "cuda@1";
  contract.flush_subnormals = true;
  set_error(contract, {Exp, Log, Sin, Cos, Atan, Asin, Acos, Tanh, Erf, Pow}, kWideFloats, {3});
  return contract;
}

/// What the optimising compilers have in common. Function errors are the worst that
/// `./dev bench functions` measures, with a margin; docs/numerics.md has the table.
Contract optimising(std::string name) {
  Contract contract = strict();
  contract.name = std::move(name);
  for (const Term term : kAllTerms) contract.set(term, term != Term::ReducedMultiply);
  set_error(contract, {Log, Sin, Cos, Atan, Asin, Acos}, kWideFloats, {5});
  set_error(contract, {Exp, Pow}, kWideFloats, {.ulps = 3, .ulps_per_log = 2});
  // A division by a square root may become a product with an approximate rsqrt.
  set_error(contract, {Sqrt}, kWideFloats, {3});
  set_error(contract, {Tanh, Erf}, {DType::F32}, {.ulps = 8, .absolute = kF32Format.min_normal});
  set_error(contract, {Tanh, Erf}, {DType::F64}, {.ulps = 8, .absolute = kF64Format.min_normal});
  set_error(contract, {Sigmoid}, {DType::F32}, {.ulps = 4, .absolute = 0x1p-22});
  set_error(contract, {Sigmoid}, {DType::F64}, {.ulps = 4, .absolute = 0x1p-51});
  // A half's sigmoid is an f32 one, rounded.
  set_error(contract, {Sigmoid}, kHalves, {.ulps = 1, .absolute = 0x1p-22});
  return contract;
}

/// Abramowitz and Stegun's formula for erf is accurate against 1, and not against a small result.
void allow_textbook_erf(Contract& contract) {
  set_error(contract, {Erf}, {DType::F32}, {.ulps = 8, .absolute = 0x1p-20});
  set_error(contract, {Erf}, kHalves, {.ulps = 1, .absolute = 0x1p-20});
}

Contract onnxruntime() {
  Contract contract = optimising("onnxruntime@1");
  contract.halves_accumulate_in_f32 = true;
  set_error(contract, {Exp, Pow, Erf}, {DType::F32}, {3});
  // Its argument reduction keeps too few digits of pi for the results near zero.
  set_error(contract, {Sin, Cos}, {DType::F64}, {.ulps = 5, .absolute = 0x1p-49});
  return contract;
}

Contract xla() {
  Contract contract = optimising("xla@1");
  contract.set(Term::Requantisation, false);
  set_error(contract, {Log, Sin, Cos}, {DType::F32}, {3});
  set_error(contract, {Sigmoid}, {DType::F32}, {4});
  set_error(contract, {Asin, Acos}, kHalves, {2});  // It composes them of rounded halves.
  return contract;
}

Contract inductor() {
  Contract contract = optimising("inductor@1");
  contract.set(Term::Requantisation, false);
  set_error(contract, {Exp, Log, Sin, Cos, Pow, Tanh}, {DType::F32}, {3});
  set_error(contract, {Sigmoid}, {DType::F32}, {4});
  allow_textbook_erf(contract);
  return contract;
}

Contract openvino() {
  Contract contract = optimising("openvino@1");
  set_error(contract, {Exp}, {DType::F32}, {.ulps = 6, .ulps_per_log = 2});
  allow_textbook_erf(contract);
  return contract;
}

Contract tvm() {
  Contract contract = optimising("tvm@1");
  // Its tanh is (1 - e) / (1 + e) for an exponential e, whose rounding stays in a small result.
  for (const DType dtype : {DType::F16, DType::F32, DType::F64}) {
    set_error(contract, {Tanh}, {dtype},
              {.ulps = dtype == DType::F16 ? 3.0 : 8.0,
               .absolute = float_format(dtype).unit_roundoff / 2});
  }
  set_error(contract, {Tanh}, {DType::BF16}, {.ulps = 1, .absolute = kF32Format.unit_roundoff});
  return contract;
}

Contract iree() {
  Contract contract = optimising("iree@1");
  // It reduces the argument with one f32 constant, so the error grows with the argument.
  set_error(contract, {Sin, Cos}, {DType::F32}, {.ulps = 5, .per_argument = 0x1p-23});
  set_error(contract, {Sin, Cos}, kHalves, {.ulps = 1, .per_argument = 0x1p-23});
  set_error(contract, {Atan}, {DType::F32}, {48});
  set_error(contract, {Asin, Acos}, {DType::F32}, {6});
  // These three it evaluates in f16 itself.
  set_error(contract, {Asin, Acos}, {DType::F16}, {.ulps = 3, .absolute = kF16Format.min_normal});
  set_error(contract, {Pow}, {DType::F16}, {.ulps = 3, .ulps_per_log = 2});
  return contract;
}

/// Each function gets the largest error of any target.
Contract portable() {
  Contract contract = optimising("portable@1");
  for (const Contract& target : {onnxruntime(), xla(), inductor(), openvino(), tvm(), iree()}) {
    for (size_t function = 0; function < kFunctionNames.size(); ++function) {
      for (const DType dtype : kFloats.members()) {
        FunctionError& own = contract.function_errors[function][float_column(dtype)];
        own = larger_of(own, target.function_errors[function][float_column(dtype)]);
      }
    }
  }
  return contract;
}

/// Without fast-math flags, MLIR keeps the program's own operations.
Contract mlir() {
  Contract contract = cpu();
  contract.name = "mlir@1";
  // Some processors flush when they round to bf16.
  contract.flush_subnormals = true;
  contract.halves_accumulate_in_f32 = false;
  return contract;
}

using Forms = std::vector<Form>;

/// With the forms that ONNX's text spells out, which a compiler that reads it may always take.
Forms reading_onnx(Forms forms) {
  forms.insert(forms.end(), {FiniteClipBounds, LiteralGemm, NarrowDequantise});
  return forms;
}

/// A second version keeps the terms and function errors of the first, and has only its own forms.
struct Versions {
  Contract first;
  std::string_view summary;
  Forms forms;

  Contract second() const {
    Contract contract = first;
    contract.name.back() = '2';
    for (const FormDef& def : kForms)
      contract.set(def.form, std::ranges::count(forms, def.form) > 0);
    return contract;
  }
};

/// A compiler's forms are those that `./dev bench forms` finds it to need.
std::vector<Versions> all_versions() {
  return {
      {strict(), "IEEE operations in program order, with a good C library's functions"},
      {portable(), "whatever a mainstream compiler may do, short of reduced-precision multiplies",
       reading_onnx({RoundedLogits,        InfiniteLogits,       OnePassVariance,
                     RunningMean,          WideNormalisation,    RunningLrn,
                     TextbookSoftplus,     ApproximateSoftplus,  TextbookLogSumExp,
                     RoundedResizeWeights, ReorderedResize,      ModByQuotient,
                     SignOfNanIsZero,      DecimalDefaults,      DistributedDequantise,
                     EarlyUnderflow,       FusedPadding,         FakeQuantise,
                     ShiftedQuantise,      CroppingPools,        DilatedOverhang,
                     MergedExponentials,   SimplifiedLogarithms, ConstantPowers,
                     NegatedExponent,      RootOfSquare,         MergedDivisions,
                     FactoredScale,        FactoredBias,         ScaledHardSwish,
                     GateInSixths,         RequantisedTies,      RoundedBias,
                     RoundedWeights,       SumInSteps,           MergedQuantisations,
                     RoundedWholePositions})},
      {cpu(), "the built-in pipeline: FMA, wider intermediates and any reduction order"},
      {cuda(), "the built-in pipeline on a GPU: cpu's terms, flushing, and libdevice's functions"},
      {onnxruntime(), "ONNX Runtime's forms and function errors, with f32 accumulators",
       reading_onnx({FusedPadding,        RoundedLogits,         InfiniteLogits,
                     OnePassVariance,     RunningMean,           WideNormalisation,
                     RunningLrn,          TextbookSoftplus,      ApproximateSoftplus,
                     TextbookLogSumExp,   RoundedResizeWeights,  ReorderedResize,
                     SignOfNanIsZero,     DistributedDequantise, CroppingPools,
                     RequantisedTies,     RoundedBias,           RoundedWeights,
                     MergedQuantisations, RoundedWholePositions})},
      {xla(), "XLA's forms and function errors", {MergedExponentials, MergedDivisions}},
      {inductor(),
       "PyTorch's forms and function errors",
       {RoundedLogits, RunningMean, WideNormalisation, ConstantPowers}},
      {openvino(), "OpenVINO's forms and function errors",
       reading_onnx({RoundedLogits,        InfiniteLogits,
                     OnePassVariance,      RunningMean,
                     WideNormalisation,    ApproximateSoftplus,
                     RoundedResizeWeights, ReorderedResize,
                     ModByQuotient,        DistributedDequantise,
                     EarlyUnderflow,       FusedPadding,
                     FakeQuantise,         ShiftedQuantise,
                     ConstantPowers,       FactoredScale,
                     FactoredBias,         ScaledHardSwish,
                     GateInSixths,         RequantisedTies,
                     RoundedBias,          SumInSteps,
                     MergedQuantisations,  RoundedWholePositions})},
      {tvm(), "TVM's forms and function errors",
       reading_onnx({OnePassVariance, RoundedResizeWeights, ReorderedResize, ModByQuotient,
                     SignOfNanIsZero, DecimalDefaults, CroppingPools})},
      {iree(), "IREE's forms and function errors",
       reading_onnx({ApproximateSoftplus, TextbookLogSumExp, RoundedResizeWeights, ReorderedResize,
                     ModByQuotient, SignOfNanIsZero, ConstantPowers})},
      {mlir(), "MLIR: wider intermediates and any reduction order, but no algebra"},
  };
}

}  // namespace

const std::vector<BuiltinContract>& builtin_contracts() {
  static const std::vector<BuiltinContract> contracts = [] {
    std::vector<BuiltinContract> all;
    for (const Versions& versions : all_versions()) {
      all.push_back({versions.first, versions.summary});
      all.push_back({versions.second(), versions.summary});
    }
    return all;
  }();
  return contracts;
}

}  // namespace tgauge
