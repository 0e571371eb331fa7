#include <algorithm>

#include "simulator/instructions/control.h"
#include "simulator/machine/block.h"

namespace tgauge::gpu::sim {
namespace {

struct Special {
  std::string_view name;
  Word (*read)(const Block& block, uint32_t thread);
  bool is_uniform = false;
};

Word thread_x(const Block& block, uint32_t thread) {
  return thread < block.launch.block.x ? thread : thread % block.launch.block.x;
}

template <uint32_t Dims::* Axis>
Word thread_index(const Block& block, uint32_t thread) {
  return position(thread, block.launch.block).*Axis;
}

template <uint32_t Dims::* Axis>
Word block_index(const Block& block, uint32_t) {
  return block.index.*Axis;
}

template <Dims Launch::* Shape, uint32_t Dims::* Axis>
Word extent(const Block& block, uint32_t) {
  return block.launch.*Shape.*Axis;
}

constexpr auto kSpecials = std::to_array<Special>({
    {"%tid.x", thread_x},
    {"%tid.y", thread_index<&Dims::y>},
    {"%tid.z", thread_index<&Dims::z>},
    {"%ctaid.x", block_index<&Dims::x>, true},
    {"%ctaid.y", block_index<&Dims::y>, true},
    {"%ctaid.z", block_index<&Dims::z>, true},
    {"%ntid.x", extent<&Launch::block, &Dims::x>, true},
    {"%ntid.y", extent<&Launch::block, &Dims::y>, true},
    {"%ntid.z", extent<&Launch::block, &Dims::z>, true},
    {"%nctaid.x", extent<&Launch::grid, &Dims::x>, true},
    {"%nctaid.y", extent<&Launch::grid, &Dims::y>, true},
    {"%nctaid.z", extent<&Launch::grid, &Dims::z>, true},
    {"%laneid", [](const Block&, uint32_t thread) -> Word { return thread % kLanes; }},
    {"%warpid", [](const Block&, uint32_t thread) -> Word { return thread / kLanes; }, true},
    {"%lanemask_lt", [](const Block&, uint32_t thread) { return low_bits(thread % kLanes); }},
    {"%dynamic_smem_size",
     [](const Block& block, uint32_t) -> Word { return block.launch.dynamic_shared_bytes; }, true},
});

}  // namespace

std::optional<uint32_t> special_register(std::string_view name) {
  for (uint32_t number = 0; number < kSpecials.size(); ++number) {
    if (kSpecials[number].name == name) return number;
  }
  return std::nullopt;
}

bool is_other_special_register(std::string_view name) {
  const auto stems = {"%clock", "%cluster",  "%envreg",  "%globaltimer", "%gridid", "%lanemask",
                      "%nsmid", "%ncluster", "%nwarpid", "%pm",          "%smid",   "%total_smem"};
  return std::ranges::any_of(stems, [&](const char* stem) { return name.starts_with(stem); });
}

void read_special_register(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Special& special = kSpecials[instruction.target];
  Row& result = warp[instruction.operands[0]];
  if (special.is_uniform) return result.fill(special.read(*warp.block, warp.first_thread));
  for (const int lane : Lanes{lanes})
    result[lane] = special.read(*warp.block, warp.first_thread + lane);
}

}  // namespace tgauge::gpu::sim
