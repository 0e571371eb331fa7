#pragma once

#include "lowering/gpu/mapping/tiles.h"

/// Products of halves on the tensor cores, in tiles of 16 by 8 by 16.
namespace tgauge::gpu {

/// A perfect nest of three loops around `total[row, column] += f32(left) * f32(right)`.
struct Product {
  /// One loop, with the update's conditions that depend on it.
  struct Axis {
    const loops::For* loop;
    loops::Exprs conditions;
  };

  const loops::For* outermost;
  const loops::Store* update;
  /// The left factor doesn't depend on the column, nor the right on the row.
  std::array<loops::Expr, 2> factors;
  /// The rows, with the conditions that depend on no loop, and the columns.
  std::array<Axis, 2> sides;
  Axis depth;
};

/// Whether the access is an update of that form, whatever loops are around it.
bool is_product_of_halves(const loops::Access& access);

std::variant<Product, loops::Refusal> plan_product(const loops::Program& program,
                                                   const loops::Access& update);

/// A product in three parts. If `is_held`, each warp has all its totals in registers at once, so
/// the first and the last part can go outside a loop over more of the depth.
struct ProductOps {
  Ops load_totals;
  Ops multiply;
  Ops store_totals;
  bool is_held;
};

/// A factor in one of the `tiles` is read with `ldmatrix` where its layout allows.
ProductOps write_product(KernelWriter& writer, const Product& product, std::span<TileWriter> tiles);

}  // namespace tgauge::gpu
