#include "lowering/gpu/mapping/tiles.h"

#include <algorithm>

namespace tgauge::gpu {
namespace {

using namespace loops;

Expr iteration_number(const Nest& nest) {
  Expr number = index(0);
  for (const For* loop : nest) number = number * loop->extent + counter(loop->id);
  return number;
}

/// The engine mixes bits 7 to 9 of a byte's address into bits 4 to 6, as many as the span has.
Expr swizzled(const Expr& position, int64_t span, int64_t element_bytes) {
  if (span == 0) return position;
  const int64_t chunks = ((span / 16) - 1) * 16 / element_bytes;
  const Expr row = compute(Opcode::ShiftRight, {position, index(3)});
  return compute(Opcode::Xor, {position, compute(Opcode::And, {row, index(chunks)})});
}

}  // namespace

TileWriter::TileWriter(KernelWriter& writer, const Tile& tile, const Nest& serial)
    : writer_(&writer),
      tile_(tile),
      loop_(serial.empty() ? nullptr : serial.back()),
      stages_(loop_ != nullptr ? std::min(tile.stages, loop_->extent) : 1),
      use_(iteration_number(serial)),
      map_(writer.kernel.maps.size()) {
  const Buffer buffer = writer.program.buffer(tile.buffer);
  TensorMap& map = writer.kernel.maps.emplace_back(BoundMap{buffer.storage, tile.map, stages_}).map;
  if (writer.fault == Fault::StridesInElements) {
    for (int64_t& stride : map.strides) stride /= tile.element_bytes;
  }
  memory_ = writer.add_shared(buffer.name + ".tile",
                              {buffer.type.dtype, {stages_ * tile.boxes * tile.box_pitch()}},
                              tile.alignment());
  if (!tile.map.is_stored)
    signals_ = writer.add_shared(buffer.name + ".signals", {DType::U64, {stages_}});
}

void TileWriter::fill_with_zeros() { writer_->kernel.maps[map_].map.fills_nan = false; }

Ops TileWriter::set_up() const {
  if (tile_.map.is_stored) return {};
  const LoopId stage = named("stage");
  return {
      {Repeat{stage, stages_,
              run(Intrinsic::InitSignal, {writer_->program.load(signals_, {counter(stage)})})}}};
}

Ops TileWriter::prefetch() const {
  if (stages_ == 1) return {};
  return {{Repeat{loop_->id, stages_ - 1, load(0)}}};
}

Ops TileWriter::around(Ops body) const {
  body = changed(std::move(body), [&](const Expr& expr) {
    const auto* element = expr.as<Element>();
    return element != nullptr && element->buffer == tile_.buffer ? in_shared_memory(*element)
                                                                 : expr;
  });
  if (tile_.map.is_stored) {
    if (writer_->fault != Fault::MissingProxyFence) body += run(Intrinsic::FenceCopies);
    body += run(Intrinsic::Barrier);
    Ops store = copies(Intrinsic::StoreTile, 0);
    return body += on_first_thread(store += run(Intrinsic::AwaitStores));
  }

  // The stage that the iteration before has left is filled while this one works.
  const int64_t ahead = stages_ - 1;
  Ops ops = on_first_thread(
      when_all(ahead == 0 ? Exprs() : Exprs{counter(loop_->id) < index(loop_->extent - ahead)},
               load(ahead)));
  if (writer_->fault != Fault::MissingTileWait) {
    ops += run(Intrinsic::AwaitSignal, {writer_->program.load(signals_, {stage_of(use_)}),
                                        remainder(quotient(use_, stages_), 2)});
  }
  return ops += std::move(body);
}

Expr TileWriter::in_shared_memory(const Element& element) const {
  const auto inside = [&](size_t dim) {
    return element.indices[tile_.axes[dim]] - index(tile_.origin[dim]);
  };
  const Ints& box = tile_.map.box;
  Expr row = index(0);
  for (size_t dim = box.size(); dim-- > 1;) row = row * box[dim] + inside(dim);
  Expr position = row * box[0];
  if (tile_.boxes == 1) {
    position = position + inside(0);
  } else {
    position =
        position + remainder(inside(0), box[0]) + quotient(inside(0), box[0]) * tile_.box_pitch();
  }
  if (stages_ > 1) position = position + stage_of(use_) * (tile_.boxes * tile_.box_pitch());
  const int64_t span =
      writer_->fault == Fault::WrongSwizzle ? tile_.map.swizzle / 64 * 32 : tile_.map.swizzle;
  return writer_->program.load(memory_, {swizzled(position, span, tile_.element_bytes)});
}

Ops TileWriter::copies(Intrinsic intrinsic, int64_t ahead) const {
  const LoopId box = named("box");
  const Expr stage = stage_of(use_ + ahead);
  const Program& program = writer_->program;
  Exprs operands = {
      program.load(memory_, {(stage * tile_.boxes + counter(box)) * tile_.box_pitch()})};
  if (!tile_.map.is_stored) operands.push_back(program.load(signals_, {stage}));
  operands.push_back(index(static_cast<int64_t>(map_)));
  for (const Affine& corner : tile_.origin) {
    const int64_t moved = loop_ != nullptr ? corner.coefficient(loop_->id) * ahead : 0;
    operands.push_back(index(corner) + moved);
  }
  Expr& column = operands[operands.size() - tile_.origin.size()];
  column = column + counter(box) * tile_.map.box[0];
  return {{Repeat{box, tile_.boxes, run(intrinsic, std::move(operands))}}};
}

Ops TileWriter::load(int64_t ahead) const {
  // What is filled in outside the buffer counts too.
  Ints counted = tile_.map.box;
  if (writer_->fault == Fault::WrongExpectedBytes)
    std::ranges::transform(counted, tile_.map.dims, counted.begin(), std::ranges::min);
  Ops ops = run(Intrinsic::ExpectBytes,
                {writer_->program.load(signals_, {stage_of(use_ + ahead)}),
                 index(tile_.boxes * element_count(counted) * tile_.element_bytes)});
  return ops += copies(Intrinsic::LoadTile, ahead);
}

}  // namespace tgauge::gpu
