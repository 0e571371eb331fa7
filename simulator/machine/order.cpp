#include "simulator/machine/order.h"

#include <numeric>
#include <set>

namespace tgauge::gpu::sim {
namespace {

constexpr size_t kSampledBlocks = 8;

/// The blocks where indexing tends to go wrong, and a few others.
std::set<uint64_t> sample(Dims grid, Random& random) {
  const uint64_t count = volume(grid);
  std::set<uint64_t> numbers;
  if (count <= kSampledBlocks) {
    for (uint64_t number = 0; number < count; ++number) numbers.insert(number);
    return numbers;
  }
  numbers = {0, 1, grid.x % count, uint64_t{grid.x} * grid.y % count, count - 2, count - 1};
  for (const size_t wanted = numbers.size() + 2; numbers.size() < wanted;)
    numbers.insert(random.draw(count));
  return numbers;
}

void run_sample(const Job& job, Block& block, Random& random, Draft* draft) {
  const std::set<uint64_t> numbers = sample(job.launch.grid, random);
  block.record.was_sampled = numbers.size() < volume(job.launch.grid);
  block.record.finished_blocks = numbers.size();
  for (const uint64_t number : numbers) {
    const bool has_ended = block.run(number, job.options.sampled_steps);
    if (draft != nullptr && block.record.was_sampled) draft->level_stores();
    if (has_ended) continue;
    block.record.was_sampled = true;
    block.record.finished_blocks = 0;
  }
}

}  // namespace

bool run_in_order(const Job& job, Block& block, uint64_t most_steps, Draft* draft) {
  Random random{job.seed};
  if (job.options.sampled_steps != 0) {
    run_sample(job, block, random, draft);
    return true;
  }
  // A stride with no factor in common with the count visits each block once.
  const uint64_t count = volume(job.launch.grid);
  uint64_t number = random.draw(count);
  uint64_t stride = random.draw(count);
  while (std::gcd(stride, count) != 1) ++stride;
  for (uint64_t done = 0; done < count; ++done, number = (number + stride) % count) {
    if (!block.run(number, most_steps - block.record.steps)) return false;
  }
  return true;
}

}  // namespace tgauge::gpu::sim
