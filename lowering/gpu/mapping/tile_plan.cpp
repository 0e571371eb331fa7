#include <algorithm>

#include "ir/base/text.h"
#include "lowering/gpu/mapping/analysis.h"
#include "lowering/gpu/mapping/tiles.h"
#include "lowering/schedule/footprint.h"

namespace tgauge::gpu {
namespace {

using namespace loops;

constexpr int64_t kMostStages = 8;
constexpr int64_t kRowAlignment = 16;
constexpr std::array<int64_t, 4> kSwizzles = {16, 32, 64, 128};

class TilePlanner {
 public:
  TilePlanner(const Program& program, const Site& site, const Step& step)
      : program_(program), site_(site), step_(step), depth_(site.outer.size() + 1) {}

  std::variant<Tile, Refusal> plan(int architecture) && {
    if (size_or(0, 1) > kMostStages) return refuse("it can have at most {} stages", kMostStages);
    if (std::ranges::count(kSwizzles, size_or(1, kRowAlignment)) == 0)
      return refuse("the widest swizzle must be one of {}", list_text(kSwizzles));
    accesses_ = accesses_to(program_, site_, step_.value);
    if (accesses_.empty()) return refuse("the loop doesn't use {}", step_.value);
    tile_.buffer = accesses_.front().buffer();
    if (program_.storage_of(tile_.buffer).is_local) return refuse("it is local already");
    const std::optional<Footprint> footprint = footprint_of(accesses_, depth_);
    if (!footprint) return refuse("its indices aren't affine, or move apart");
    footprint_ = *footprint;
    tile_.map.is_stored = accesses_.front().writes();

    using Check = MaybeRefusal (TilePlanner::*)();
    for (const Check check :
         {tile_.map.is_stored ? &TilePlanner::check_store : &TilePlanner::check_load,
          &TilePlanner::describe_tensor, &TilePlanner::check_row_ends, &TilePlanner::align_rows,
          &TilePlanner::choose_boxes}) {
      if (MaybeRefusal refusal = (this->*check)()) return *refusal;
    }
    if (const auto rule = broken_rule(tile_.map, architecture))
      return refuse("its tensor map would break a rule: {}", *rule);
    return std::move(tile_);
  }

 private:
  const Buffer& buffer() const { return program_.buffer(tile_.buffer); }
  int64_t size_or(size_t place, int64_t usual) const {
    return place < step_.sizes.size() ? step_.sizes[place] : usual;
  }

  /// Those of the whole launch, to the tile's storage.
  Accesses all_accesses() const {
    Accesses all = accesses_in(site_.outer.empty() ? site_.loop : *site_.outer.front(), {});
    std::erase_if(all, [&](const Access& access) {
      return program_.buffer(access.buffer()).storage != buffer().storage;
    });
    return all;
  }

  MaybeRefusal check_load() {
    if (std::ranges::any_of(all_accesses(), &Access::writes))
      return refuse("the kernel writes to its storage");
    tile_.stages = size_or(0, 1);
    return std::nullopt;
  }

  /// The engine stores the whole box, but for what lies outside the buffer.
  MaybeRefusal check_store() {
    Access write = accesses_.front();
    const auto is_bound = [&](const Expr& condition) {
      return is_upper_bound(program_, condition, *write.element);
    };
    write.is_guarded = !std::ranges::all_of(conditions_of(*write.store, site_.loop.body), is_bound);
    if (accesses_.size() > 1 || write.reads()) return refuse("the loop doesn't just write it once");
    if (!covers(write, footprint_, depth_))
      return refuse("the loop writes only part of a box of it");
    const auto is_itself = [](const Access& a, const Access& b) { return a.element == b.element; };
    if (const auto pair = find_dependence(program_, accesses_, all_accesses(), {}, is_itself))
      return refuse("nothing would order {}", *pair);
    const bool starts_before = std::ranges::any_of(footprint_.origin, [&](const Affine& corner) {
      return range_of(corner, write.loops).least < 0;
    });
    return starts_before ? MaybeRefusal(refuse("a store can't start before the buffer"))
                         : std::nullopt;
  }

  MaybeRefusal describe_tensor() {
    const Buffer& source = buffer();
    for (int64_t axis = 0; axis < source.type.rank(); ++axis) {
      if (source.type.shape[axis] > 1 && source.strides[axis] != 0) tile_.axes.push_back(axis);
    }
    std::ranges::sort(tile_.axes, {}, [&](int64_t axis) { return source.strides[axis]; });
    if (tile_.axes.empty() || source.strides[tile_.axes.front()] != 1)
      return refuse("it has no contiguous rows, or runs backwards");

    TensorMap& map = tile_.map;
    tile_.element_bytes = byte_size(source.type.dtype);
    map.element = map_element(source.type.dtype);
    map.base = source.offset * tile_.element_bytes;
    map.fills_nan = is_float(source.type.dtype) && !map.is_stored;
    map.l2_promotion = size_or(2, map.l2_promotion);
    for (const int64_t axis : tile_.axes) {
      if (!map.dims.empty()) map.strides.push_back(source.strides[axis] * tile_.element_bytes);
      map.dims.push_back(source.type.shape[axis]);
      map.box.push_back(footprint_.shape[axis]);
      map.element_strides.push_back(1);
      tile_.origin.push_back(footprint_.origin[axis]);
    }
    return std::nullopt;
  }

  /// An H100 is reported to store whole 16-byte chunks, also where a row ends inside one.
  MaybeRefusal check_row_ends() {
    const int64_t row_bytes = tile_.map.dims.front() * tile_.element_bytes;
    if (!tile_.map.is_stored || row_bytes % kRowAlignment == 0) return std::nullopt;
    return refuse("a store writes whole chunks of {} bytes, and would overrun its rows of {}",
                  kRowAlignment, row_bytes);
  }

  /// A load may take more than it needs, and a store only more than there is.
  MaybeRefusal align_rows() {
    const int64_t unit = kRowAlignment / tile_.element_bytes;
    Affine& start = tile_.origin.front();
    int64_t& length = tile_.map.box.front();
    Nest fixed = site_.outer;
    fixed.push_back(&site_.loop);
    std::erase_if(start.coefficients,
                  [&](const auto& term) { return extent_of(term.first, fixed) == 1; });
    const int64_t before = ((start.constant % unit) + unit) % unit;
    const bool reaches_end = range_of(start, fixed).least + length >= tile_.map.dims.front();
    if (std::ranges::any_of(start.coefficients,
                            [&](const auto& term) { return term.second % unit != 0; }) ||
        (tile_.map.is_stored && (before != 0 || (length % unit != 0 && !reaches_end)))) {
      return refuse("its rows don't start and end at multiples of {} bytes", kRowAlignment);
    }
    start.constant -= before;
    length = round_up(length + before, unit);
    return std::nullopt;
  }

  MaybeRefusal choose_boxes() {
    TensorMap& map = tile_.map;
    const int64_t row_bytes = map.box.front() * tile_.element_bytes;
    map.swizzle = swizzle_for(row_bytes, size_or(1, 128));
    // The narrowest swizzle is slower than none, so it has to be asked for.
    if (map.swizzle == 32 && step_.sizes.size() < 2) map.swizzle = 0;
    if (map.swizzle != 0) {
      tile_.boxes = row_bytes / map.swizzle;
      map.box.front() /= tile_.boxes;
    }
    auto bytes = static_cast<double>(row_bytes);
    for (const int64_t dim : std::span(map.box).subspan(1)) bytes *= static_cast<double>(dim);
    if (bytes > kSharedBytes) return refuse("the tile is larger than shared memory");
    return std::nullopt;
  }

  const Program& program_;
  const Site& site_;
  const Step& step_;
  size_t depth_;
  Accesses accesses_;
  Footprint footprint_;
  Tile tile_{};
};

}  // namespace

int64_t Tile::most_shared_bytes() const {
  const int64_t signals = round_up(stages * byte_size(DType::U64), kRowAlignment);
  return (stages * boxes * box_pitch() * element_bytes) + signals;
}

std::variant<Tile, Refusal> plan_tile(const Program& program, const Site& site, const Step& step,
                                      int architecture) {
  return TilePlanner(program, site, step).plan(architecture);
}

}  // namespace tgauge::gpu
