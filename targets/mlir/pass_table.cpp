#include "targets/mlir/pass_table.h"

namespace tgauge::mlir {

const std::vector<PassRow>& pass_table() {
  using enum Level;
  const auto flag = [](std::string_view name) { return PassOption{name, {"true", "false"}}; };
  static const Names sizes = {"2", "3", "4", "5", "8", "16", "32"};
  static const std::vector<PassRow> rows = {
      {"canonicalize", {Tosa, Linalg, Memref, Affine, Scf, Arith}, {flag("top-down")}},
      {"cse", {Tosa, Linalg, Memref, Affine, Scf, Arith}},
      {"sccp", {Tosa, Linalg, Arith}},

      {"tosa-infer-shapes", {Tosa}},
      {"tosa-layerwise-constant-fold", {Tosa}, {flag("aggressive-reduce-constant")}},
      {"tosa-optional-decompositions", {Tosa}},
      {"tosa-reduce-transposes", {Tosa}},

      {.name = "convert-tensor-to-linalg", .levels = {Linalg}, .on_module = true},
      {"eliminate-empty-tensors", {Linalg}},
      {"fold-tensor-subset-ops", {Linalg}},
      {"linalg-fold-into-elementwise", {Linalg}},
      {"linalg-fold-unit-extent-dims", {Linalg, Memref}, {flag("use-rank-reducing-slices")}},
      {"linalg-fuse-elementwise-ops", {Linalg}},
      {"linalg-generalize-named-ops", {Linalg}},
      {"linalg-inline-scalar-operands", {Linalg}},
      {"linalg-specialize-generic-ops", {Linalg}},
      {"loop-invariant-subset-hoisting", {Linalg}},
      {"simplify-depthwise-conv", {Linalg}},

      {.name = "one-shot-bufferize",
       .levels = {Bufferize},
       .options = {{"bufferize-function-boundaries", {"true"}, true},
                   {"analysis-heuristic", {"top-down", "bottom-up", "bottom-up-from-terminators"}},
                   {"function-boundary-type-conversion",
                    {"infer-layout-map", "identity-layout-map", "fully-dynamic-layout-map"}}},
       .on_module = true},

      {"buffer-hoisting", {Memref}},
      {"buffer-loop-hoisting", {Memref, Scf}},
      {.name = "drop-equivalent-buffer-results", .levels = {Memref}, .on_module = true},
      {"promote-buffers-to-stack", {Memref}},

      {"affine-data-copy-generate",
       {Affine},
       {{"generate-dma", {"false"}, true}, {"fast-mem-space", {"0"}, true}}},
      {"affine-fold-memref-alias-ops", {Affine}},
      {"affine-loop-coalescing", {Affine}},
      {"affine-loop-fusion",
       {Affine},
       {flag("maximal"), {"mode", {"greedy", "producer", "sibling"}}}},
      {"affine-loop-invariant-code-motion", {Affine}},
      {"affine-loop-normalize", {Affine}, {flag("promote-single-iter")}},
      {"affine-loop-tile", {Affine}, {{"tile-size", sizes}, flag("separate")}},
      {"affine-loop-unroll", {Affine}, {{"unroll-factor", sizes}, flag("cleanup-unroll")}},
      {"affine-loop-unroll-jam", {Affine}, {{"unroll-jam-factor", {"2", "3", "4"}}}},
      {"affine-parallelize", {Affine}, {flag("parallel-reductions")}},
      {"affine-raise-from-memref", {Affine}},
      {"affine-scalrep", {Affine}},
      {"affine-simplify-structures", {Affine}},
      {"affine-super-vectorize", {Affine}, {{"virtual-vector-size", {"4", "2", "8"}, true}}},

      {"fold-memref-alias-ops", {Scf}},
      {"loop-invariant-code-motion", {Scf, Linalg, Affine}},
      {"scf-for-loop-canonicalization", {Scf}},
      {"scf-for-loop-peeling", {Scf}, {flag("peel-front")}},
      {"scf-for-loop-range-folding", {Scf}},
      {"scf-for-loop-specialization", {Scf}},
      {"scf-for-to-while", {Scf}},
      {"scf-parallel-loop-fusion", {Scf}},
      {"scf-parallel-loop-specialization", {Scf}},
      {"scf-parallel-loop-tiling",
       {Scf},
       {{"parallel-loop-tile-sizes", sizes, true}, flag("no-min-max-bounds")}},

      {"arith-emulate-unsupported-floats", {Arith}, {{"source-types", {"bf16", "f16"}, true}}},
      {"arith-expand", {Arith}, {flag("include-bf16")}},
      {"arith-int-range-narrowing",
       {Arith},
       {{"int-bitwidths-supported", {"32", "16", "8"}, true}}},
      {"arith-unsigned-when-equivalent", {Arith}},
      {"control-flow-sink", {Arith}},
      {"int-range-optimizations", {Arith}},
      // Its other expansions are approximations.
      {"math-expand-ops", {Arith}, {{"ops", {"ceil", "roundeven"}, true}}},
      {"math-extend-to-supported-types", {Arith}},
      {"mem2reg", {Arith}},
      {"sroa", {Arith}},
  };
  return rows;
}

}  // namespace tgauge::mlir
