#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>

#include "backends/gpu/driver.h"
#include "backends/gpu/execution.h"
#include "bench/bench.h"
#include "check/checker.h"
#include "ir/base/error.h"
#include "ir/graph/builder.h"

namespace tgauge::bench {
namespace {

using enum StepKind;
using Steps = std::vector<Step>;

struct Variant {
  std::string_view name;
  DType dtype;
  Steps steps;
};

Steps in_tiles(int64_t tile, int64_t slab, StepKind staging, const Steps& more) {
  const Ints stages = staging == Tma ? Ints{2} : Ints{};
  Steps steps = {{Tile, "v0", {"i0", "i1"}, {tile, tile}, true},
                 {Split, "v0", {"r0"}, {slab}, true},
                 {Reorder, "v0", {"r0o", "i0i", "i1i", "r0i"}},
                 {Blocks, "v0", {"i1o"}},
                 {Threads, "v0", {}, {256}},
                 {staging, "v0", {"r0o"}, stages, false, "x0"},
                 {staging, "v0", {"r0o"}, stages, false, "x1"}};
  steps.insert(steps.end(), more.begin(), more.end());
  return steps;
}

std::vector<Variant> variants() {
  const Step totals{Promote, "v0", {"i1o"}, {}, false, "v0"};
  return {{"a thread an element", DType::F32, {}},
          {"shared tiles", DType::F32, in_tiles(32, 32, Promote, {totals})},
          {"a thread an element", DType::F16, {}},
          {"shared tiles, mma", DType::F16, in_tiles(128, 32, Promote, {{Mma, "v0"}})},
          {"TMA pipeline, mma", DType::F16, in_tiles(128, 32, Tma, {{Mma, "v0"}})}};
}

Case product(const Variant& variant, const Tensor& factor) {
  Builder builder;
  const ValueIds operands = {builder.input(factor), builder.input(factor)};
  ValueIds results = builder.add(Operation(Op::MatMul, {}), operands);
  return {std::move(builder).finish(std::move(results)), {.opt_level = 3, .steps = variant.steps}};
}

/// The reference would take minutes on the timed size.
Tensor small_factor(DType dtype) {
  constexpr int64_t kSize = 136;
  std::vector<double> values(kSize * kSize);
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(i * i % 101 % 5) - 2;
  return Tensor::from_reals({dtype, {kSize, kSize}}, values);
}

/// Nothing, if cuBLAS isn't installed or fails.
std::optional<double> cublas_seconds(gpu::Device& device, const Tensor& factor) {
  // From library_types.h and cublas_api.h.
  const int type = factor.dtype() == DType::F16 ? 2 : 0;
  constexpr int kComputeInF32 = 68;
  constexpr int kDefaultAlgorithm = -1;
  using Gemm = int (*)(void*, int, int, int, int, int, const float*, gpu::Address, int, int,
                       gpu::Address, int, int, const float*, gpu::Address, int, int, int, int);
  void* library = nullptr;
  for (const char* name : {"libcublas.so", "libcublas.so.13", "libcublas.so.12"}) {
    if (library == nullptr) library = dlopen(name, RTLD_NOW);
  }
  static void* handle = nullptr;
  if (library == nullptr || (handle == nullptr && reinterpret_cast<int (*)(void**)>(dlsym(
                                                      library, "cublasCreate_v2"))(&handle) != 0))
    return std::nullopt;
  const auto gemm = reinterpret_cast<Gemm>(dlsym(library, "cublasGemmEx"));

  device.clear();
  std::array<gpu::Address, 3> matrices{};
  for (gpu::Address& matrix : matrices) {
    matrix = device.allocate(factor.bytes().size(), "a matrix");
    device.upload(matrix, factor.bytes(), {});
  }
  device.synchronise();
  const auto n = static_cast<int>(factor.shape().front());
  const float one = 1;
  const float zero = 0;
  int failures = 0;
  const std::vector<double> seconds = gpu::time_on(device, [&] {
    failures |= gemm(handle, 0, 0, n, n, n, &one, matrices[0], type, n, matrices[1], type, n, &zero,
                     matrices[2], type, n, kComputeInF32, kDefaultAlgorithm);
  });
  return failures == 0 ? std::optional(std::ranges::min(seconds)) : std::nullopt;
}

}  // namespace

void gpu_kernels(const Options& options) {
  const std::unique_ptr<gpu::Device> device = gpu::open_gpu();
  const auto size = static_cast<int64_t>((options.scaled(4096) + 127) / 128 * 128);
  const auto rate = [size](double seconds) {
    return fmt::format("{:>10.3f} ms{:>9.2f} TFLOP/s", 1e3 * seconds,
                       2e-12 * static_cast<double>(size * size * size) / seconds);
  };
  fmt::print("products of {0} by {0} matrices on an sm_{1}, each checked on a smaller size\n", size,
             device->architecture());
  Checker checker({{.name = "cuda"}});
  for (const Variant& variant : variants()) {
    const Outcome outcome = checker.check(product(variant, small_factor(variant.dtype)));
    require(outcome.verdict == Verdict::Pass, "{}: {}: {}", variant.name,
            to_string(outcome.verdict), outcome.message);
    const Case timed = product(variant, Tensor::filled({variant.dtype, {size, size}}, 0.125));
    const Compilation compiled = checker.compiler().compile(timed, {contract_named("cuda")});
    const RunResult result =
        compiled.failure ? *compiled.failure : compiled.executable->time(timed.first_run());
    if (const auto* failure = std::get_if<RunFailure>(&result))
      reject("{}: {}", variant.name, failure->message);
    fmt::print("{:<5}{:<22}{}\n", to_string(variant.dtype), variant.name,
               rate(std::ranges::min(std::get<std::vector<Tensor>>(result).front().reals())));
    for (const auto& [part, step, refusal] : compiled.decisions) {
      if (!refusal.empty()) fmt::print("       refused {}: {}\n", step, refusal);
    }
  }
  for (const DType dtype : {DType::F32, DType::F16}) {
    const std::optional<double> seconds =
        cublas_seconds(*device, Tensor::filled({dtype, {size, size}}, 0.125));
    fmt::print("{:<5}{:<22}{}\n", to_string(dtype), "cuBLAS",
               seconds ? rate(*seconds) : "  not available");
  }
}

}  // namespace tgauge::bench
