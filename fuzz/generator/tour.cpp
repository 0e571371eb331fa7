#include "fuzz/generator/tour.h"

#include <algorithm>
#include <numeric>

#include "fuzz/generator/choices.h"

namespace tgauge {

std::vector<DType> likeliest_first(const Policy& policy, DTypeSet dtypes) {
  std::vector<DType> sorted = dtypes.members();
  std::ranges::sort(sorted, {}, [&](DType dtype) {
    return std::pair(-policy.dtype_weights[static_cast<size_t>(dtype)], dtype);
  });
  return sorted;
}

std::optional<Goal> goal_of(const Policy& policy, uint64_t seed, uint64_t index) {
  if (policy.steered_every == 0 || index % policy.steered_every != 0) return std::nullopt;
  const Profile& profile = policy.profile;
  std::vector<const OpDef*> ops = all_ops();
  std::erase_if(ops, [&](const OpDef* op) { return profile.dtypes_of(*op).empty(); });
  if (ops.empty()) return std::nullopt;

  // A stride with no factor in common with the number of pairs meets each of them once a lap.
  const uint64_t pairs = ops.size() * ops.size();
  Random random(seed);
  uint64_t stride = (random.next() % (pairs / 2 + 1)) + (pairs / 4) + 1;
  while (std::gcd(stride, pairs) != 1) ++stride;
  const uint64_t step = index / policy.steered_every;
  const uint64_t pair = (random.next() % pairs + step % pairs * stride) % pairs;
  const uint64_t lap = step / pairs;
  const OpDef& producer = *ops[pair / ops.size()];
  const OpDef& consumer = *ops[pair % ops.size()];

  DTypeSet usable = profile.dtypes_of(producer);
  if (const DTypeSet shared = usable & profile.dtypes_of(consumer); !shared.empty())
    usable = shared;
  const std::vector<DType> dtypes = likeliest_first(policy, usable);
  return Goal{&producer, &consumer, dtypes[lap % dtypes.size()],
              Random(seed + pair).next() / 2 + lap};
}

}  // namespace tgauge
