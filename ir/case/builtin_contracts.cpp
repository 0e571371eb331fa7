#include <initializer_list>

#include "ir/case/contract.h"

// Stored cases name these contracts by version. To change one that has been released, add its
// next version after it and leave the old one as it is.

namespace tgauge {
namespace {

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
  Contract contract{.name = "strict@1"};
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

/// Errors are the worst measured in any compiler, with a margin; docs/numerics.md has the table.
Contract portable() {
  Contract contract = strict();
  contract.name = "portable@1";
  contract.terms.set();
  contract.set(Term::ReducedMultiply, false);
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

Contract onnxruntime() {
  Contract contract = portable();
  contract.name = "onnxruntime@1";
  contract.halves_accumulate_in_f32 = true;
  set_error(contract, {Exp, Pow, Erf}, {DType::F32}, {3});
  return contract;
}

Contract xla() {
  Contract contract = portable();
  contract.name = "xla@1";
  contract.set(Term::Requantisation, false);
  set_error(contract, {Log, Sin, Cos}, {DType::F32}, {3});
  set_error(contract, {Sigmoid}, {DType::F32}, {4});
  return contract;
}

Contract inductor() {
  Contract contract = xla();
  contract.name = "inductor@1";
  set_error(contract, {Exp, Pow, Tanh}, {DType::F32}, {3});
  return contract;
}

Contract openvino() {
  Contract contract = portable();
  contract.name = "openvino@1";
  return contract;
}

Contract tvm() {
  Contract contract = portable();
  contract.name = "tvm@1";
  return contract;
}

Contract iree() {
  Contract contract = portable();
  contract.name = "iree@1";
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

}  // namespace

const std::vector<BuiltinContract>& builtin_contracts() {
  static const std::vector<BuiltinContract> contracts = {
      {strict(), "IEEE operations in program order, with a good C library's functions"},
      {portable(), "whatever a mainstream compiler may do, short of reduced-precision multiplies"},
      {cpu(), "the built-in pipeline: FMA, wider intermediates and any reduction order"},
      {onnxruntime(), "portable, with ONNX Runtime's function errors and f32 accumulators"},
      {xla(), "portable, with XLA's function errors and no requantisation"},
      {inductor(), "portable, with PyTorch's function errors and no requantisation"},
      {openvino(), "portable, with OpenVINO's function errors"},
      {tvm(), "portable, with TVM's function errors"},
      {iree(), "portable, with IREE's function errors"},
      {mlir(), "MLIR: wider intermediates and any reduction order, but no algebra"},
  };
  return contracts;
}

}  // namespace tgauge
