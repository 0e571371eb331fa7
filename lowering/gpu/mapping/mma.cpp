#include "lowering/gpu/mapping/mma.h"

#include <algorithm>

#include "lowering/gpu/mapping/analysis.h"

/// A fragment is made of 8x8 matrices. Of each, a lane has two neighbours in one row: the row is
/// its `quad`, and the two start at twice its `pair`.
namespace tgauge::gpu {
namespace {

using namespace loops;

constexpr int64_t kMatrix = 8;
constexpr int64_t kDepth = 16;
/// The matrices of one instruction, along the rows and the columns.
constexpr std::array<int64_t, 2> kMatrices = {2, 1};
/// Each takes four registers of a thread, and a block has 65,536 in all.
constexpr int64_t kMostTilesAWarp = 32;
constexpr int64_t kMostTilesABlock = 256;

Expr lane_counter(const char* name) { return counter(named(name)); }

Block nested(const std::vector<std::pair<const char*, int64_t>>& loops, Block body) {
  for (size_t i = loops.size(); i-- > 0;) {
    Stmt loop{For{named(loops[i].first), loops[i].second, std::move(body)}};
    body = {};
    body.push_back(std::move(loop));
  }
  return body;
}

Block guarded(const Exprs& conditions, Store store) {
  Block block = {{std::move(store)}};
  return conditions.empty() ? block : Block{{If{all_of(conditions), std::move(block)}}};
}

class ProductWriter {
 public:
  ProductWriter(KernelWriter& writer, const Product& product, std::span<TileWriter> tiles)
      : writer_(writer), product_(product), tiles_(tiles) {
    deal_tiles();
    const std::string name = writer.program.buffer(product.update->element.buffer).name;
    totals_ = writer.add_registers(name + ".fragments",
                                   {DType::F32, {deals_[0].tiles, deals_[1].tiles, 2, 2}});
    for (const size_t side : {0, 1}) {
      factors_[side] = writer.add_registers(
          name + (side == 0 ? ".left" : ".right"),
          {product.factors[side].dtype(), {deals_[side].tiles, 2, kMatrices[side], 2}});
    }
  }

  ProductOps write() {
    ProductOps ops{move_totals(true), multiply(), move_totals(false),
                   deals_[0].rounds * deals_[1].rounds == 1};
    if (!ops.is_held) {
      ops.load_totals += std::move(ops.multiply);
      ops.load_totals += std::move(ops.store_totals);
      return {{}, in_rounds(std::move(ops.load_totals)), {}, false};
    }
    for (Ops* part : {&ops.load_totals, &ops.multiply, &ops.store_totals})
      *part = in_rounds(std::move(*part));
    return ops;
  }

 private:
  /// How the tiles along one side go to the warps.
  struct Deal {
    int64_t warps;
    /// Of one warp at a time.
    int64_t tiles;
    int64_t rounds;
  };

  static constexpr std::array kTileNames = {"row_tile", "column_tile"};
  static constexpr std::array kFirstNames = {"first_row", "first_column"};

  static int64_t tile_size(size_t side) { return kMatrices[side] * kMatrix; }
  int64_t extent(size_t side) const { return product_.sides[side].loop->extent; }
  int64_t covered(size_t side) const {
    return deals_[side].warps * deals_[side].tiles * deals_[side].rounds * tile_size(side);
  }

  /// Splits the warps between rows and columns so that each has least to do.
  void deal_tiles() {
    const int64_t warps = writer_.kernel.threads / kWarp;
    const int64_t most = std::min(kMostTilesAWarp, kMostTilesABlock / warps);
    int64_t least_work = INT64_MAX;
    for (int64_t down = 1; down <= warps; ++down) {
      if (warps % down != 0) continue;
      const int64_t rows = divide_up(extent(0), tile_size(0) * down);
      const int64_t columns = divide_up(extent(1), tile_size(1) * (warps / down));
      const int64_t work = (rows * columns) + (2 * rows) + columns;
      if (work >= least_work) continue;
      least_work = work;
      const int64_t held_rows = std::min<int64_t>(rows, 4);
      const int64_t held_columns = std::min(columns, most / held_rows);
      deals_ = {Deal{down, held_rows, divide_up(rows, held_rows)},
                Deal{warps / down, held_columns, divide_up(columns, held_columns)}};
    }
  }

  /// Runs the body for each group of tiles of this warp, with the lane's counters set.
  Ops in_rounds(Ops body) const {
    const Expr warp = quotient(thread_number(), kWarp);
    const Expr round = lane_counter("round");
    const std::array places = {
        quotient(round, deals_[1].rounds) * deals_[0].warps + quotient(warp, deals_[1].warps),
        remainder(round, deals_[1].rounds) * deals_[1].warps + remainder(warp, deals_[1].warps)};
    Ops ops = {{Let{named("quad"), quotient(remainder(thread_number(), kWarp), 4)}},
               {Let{named("pair"), remainder(thread_number(), 4)}}};
    for (const size_t side : {0, 1})
      ops.push_back(
          {Let{named(kFirstNames[side]), places[side] * (deals_[side].tiles * tile_size(side))}});
    ops += std::move(body);
    return {{Repeat{named("round"), deals_[0].rounds * deals_[1].rounds, std::move(ops)}}};
  }

  Ops for_tiles(size_t side, Ops body) const {
    return {{Repeat{named(kTileNames[side]), deals_[side].tiles, std::move(body), true}}};
  }

  static Expr tile_start(size_t side) {
    return lane_counter(kFirstNames[side]) + lane_counter(kTileNames[side]) * tile_size(side);
  }

  /// With that of the loop's own end, if the tiles reach past it.
  static Exprs conditions_on(const Product::Axis& axis, int64_t reach) {
    Exprs conditions = axis.conditions;
    if (reach > axis.loop->extent)
      conditions.push_back(counter(axis.loop->id) < index(axis.loop->extent));
    return conditions;
  }

  Ops move_totals(bool inwards) const {
    const Expr half = lane_counter("half");
    const Expr item = lane_counter("item");
    const Element fragment{totals_,
                           {lane_counter(kTileNames[0]), lane_counter(kTileNames[1]), half, item}};
    const Element& total = product_.update->element;
    Exprs conditions = conditions_on(product_.sides[0], covered(0));
    std::ranges::move(conditions_on(product_.sides[1], covered(1)), std::back_inserter(conditions));

    Block move = inwards ? guarded(conditions, {fragment, {DType::F32, {total}}})
                         : guarded(conditions, {total, {DType::F32, {fragment}}});
    if (inwards && !conditions.empty())
      move.insert(move.begin(), {Store{fragment, literal(DType::F32, 0)}});
    move = changed(
        std::move(move),
        substitution(
            {{product_.sides[0].loop->id, tile_start(0) + half * kMatrix + lane_counter("quad")},
             {product_.sides[1].loop->id, tile_start(1) + lane_counter("pair") * 2 + item}}));
    return for_tiles(0,
                     for_tiles(1, {{Plain{nested({{"half", 2}, {"item", 2}}, std::move(move))}}}));
  }

  Expr fragment(size_t side) const {
    return writer_.program.load(factors_[side],
                                {lane_counter(kTileNames[side]), index(0), index(0), index(0)});
  }

  Ops multiply() {
    Ops step;
    for (const size_t side : {0, 1}) {
      std::optional<Ops> quick = load_matrices(side);
      step += for_tiles(side, quick ? std::move(*quick) : load_elements(side));
    }
    const Expr totals = writer_.program.load(
        totals_, {lane_counter(kTileNames[0]), lane_counter(kTileNames[1]), index(0), index(0)});
    step += for_tiles(0, for_tiles(1, run(Intrinsic::Mma, {totals, fragment(0), fragment(1)})));
    return {
        {Repeat{named("slab"), divide_up(product_.depth.loop->extent, kDepth), std::move(step)}}};
  }

  ExprChange at(size_t side, const Expr& across, const Expr& along) const {
    return substitution({{product_.sides[side].loop->id, across},
                         {product_.depth.loop->id, lane_counter("slab") * kDepth + along}});
  }

  /// What is switched off is zero.
  Ops load_elements(size_t side) const {
    const Expr& factor = product_.factors[side];
    const Expr part = lane_counter("part");
    const Expr half = lane_counter("half");
    const Expr item = lane_counter("item");
    const Element place{factors_[side], {lane_counter(kTileNames[side]), part, half, item}};
    Exprs conditions = conditions_on(product_.sides[side], covered(side));
    std::ranges::move(conditions_on(product_.depth, round_up(product_.depth.loop->extent, kDepth)),
                      std::back_inserter(conditions));
    // The conditions of no loop keep the other factor in bounds too.
    for (const Expr& condition : product_.sides[0].conditions) {
      if (side == 1 && !uses_counter(condition, product_.sides[0].loop->id))
        conditions.push_back(condition);
    }

    Block load = guarded(conditions, {place, factor});
    if (!conditions.empty()) load.insert(load.begin(), {Store{place, literal(factor.dtype(), 0)}});
    const bool is_swapped = side == 1 && writer_.fault == Fault::FragmentOrder;
    load = changed(
        std::move(load),
        at(side, tile_start(side) + half * kMatrix + lane_counter("quad"),
           part * kMatrix + lane_counter("pair") * 2 + (is_swapped ? index(1) - item : item)));
    return {
        {Plain{nested({{"part", 2}, {"half", kMatrices[side]}, {"item", 2}}, std::move(load))}}};
  }

  /// Whether eight steps of the loop, from a multiple of eight, are 16 aligned bytes of the tile.
  static bool runs_along_rows(const Tile& tile, const Element& element, const LoopId& loop) {
    for (const int64_t axis : std::span(tile.axes).subspan(1)) {
      if (uses_counter(element.indices[axis], loop)) return false;
    }
    Affine column = element.indices[tile.axes[0]].as<Affine>()->plus(tile.origin[0], -1);
    return column.coefficient(loop) == 1 && column.constant % kMatrix == 0 &&
           std::ranges::all_of(column.coefficients, [&](const auto& term) {
             return term.first == loop || term.second % kMatrix == 0;
           });
  }

  /// It has no masks. A row that is switched off does no harm, and the depth is only switched off
  /// where the tile has zeros.
  std::optional<Ops> load_matrices(size_t side) {
    const auto* element = product_.factors[side].as<Element>();
    const auto tile = std::ranges::find_if(tiles_, [&](const TileWriter& one) {
      return element != nullptr && one.tile().buffer == element->buffer;
    });
    const auto is_filled = [&](const Expr& condition) {
      return is_upper_bound(writer_.program, condition, *element);
    };
    if (tile == tiles_.end() || product_.depth.loop->extent % kDepth != 0 ||
        !std::ranges::all_of(product_.depth.conditions, is_filled)) {
      return std::nullopt;
    }
    const bool is_transposed = !runs_along_rows(tile->tile(), *element, product_.depth.loop->id);
    if (is_transposed && !runs_along_rows(tile->tile(), *element, product_.sides[side].loop->id))
      return std::nullopt;
    tile->fill_with_zeros();

    const int64_t count = 2 * kMatrices[side];
    const Expr matrix = remainder(quotient(thread_number(), kMatrix), count);
    const Expr row = remainder(thread_number(), kMatrix);
    Expr across = tile_start(side) + remainder(matrix, kMatrices[side]) * kMatrix;
    Expr along = quotient(matrix, kMatrices[side]) * kMatrix;
    Expr& stepped = is_transposed ? along : across;
    stepped = stepped + row;
    // What lies past the loop's end is dropped later, so anything in the tile will do for it.
    const int64_t last = is_transposed ? (extent(side) - 1) / kMatrix * kMatrix : extent(side) - 1;
    if (covered(side) > extent(side)) across = compute(Opcode::Min, {across, index(last)});
    const Expr source = changed(product_.factors[side], at(side, across, along));
    return run(is_transposed ? Intrinsic::LoadTransposedMatrices : Intrinsic::LoadMatrices,
               {fragment(side), source, index(count)});
  }

  KernelWriter& writer_;
  const Product& product_;
  std::span<TileWriter> tiles_;
  std::array<Deal, 2> deals_{};
  BufferId totals_;
  std::array<BufferId, 2> factors_{};
};

}  // namespace

ProductOps write_product(KernelWriter& writer, const Product& product,
                         std::span<TileWriter> tiles) {
  return ProductWriter(writer, product, tiles).write();
}

}  // namespace tgauge::gpu
