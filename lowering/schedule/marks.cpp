#include <algorithm>
#include <bit>

#include "lowering/schedule/dependence.h"
#include "lowering/schedule/steps.h"

/// The steps that leave a nest as it is, and change how one of its loops runs.
namespace tgauge::loops {
namespace {

constexpr double kMostThreadStarts = 64;
constexpr double kMostUnrolledCopies = 64;
constexpr int64_t kMostLanes = 64;

/// A pair of accesses in different iterations of the site's loop.
std::optional<std::string> carried_dependence(const Program& program, const Site& site,
                                              const Exemption& is_exempt) {
  const Accesses accesses = site.accesses();
  return find_dependence(program, accesses, accesses,
                         orders_at(site.outer.size(), {Order::Earlier}), is_exempt);
}

/// Those of the widest dtype in the loop. Narrow dtypes get no more than f32 does, since they are
/// mostly widened to it.
int64_t natural_lanes(const Program& program, const For& loop, int64_t vector_bytes) {
  int widest = byte_size(DType::F32);
  for_each_element(loop.body, [&](const Element& element) {
    widest = std::max(widest, byte_size(program.buffer(element.buffer).type.dtype));
  });
  return vector_bytes / widest;
}

Block as_vectors(const For& loop, int64_t lanes, bool masked, Fault fault) {
  For vector = loop;
  vector.lanes = lanes;
  const int64_t rest = loop.extent % lanes;
  if (rest == 0) return {{std::move(vector)}};
  if (masked || loop.extent < lanes) {
    if (fault == Fault::UnmaskedVectorTail) vector.extent += lanes - rest;
    return {{std::move(vector)}};
  }
  vector.extent -= rest;
  const int64_t first = vector.extent + (fault == Fault::PeelSkipsOne && rest > 1 ? 1 : 0);
  return {{std::move(vector)}, {rest_of(loop, first)}};
}

}  // namespace

MaybeRefusal parallelise(Program& program, const Step& step, const LoweringOptions& options) {
  return change_loop(program, step, [&](const Site& site) -> BlockOrRefusal {
    if (site.loop.extent == 1) return refuse("it has one iteration");
    if (is_in_or_around(site, &For::is_parallel)) return refuse("the nest is parallel already");
    if (site.loop.is_unrolled) return refuse("it is unrolled");
    if (iterations(site.outer) > kMostThreadStarts)
      return refuse("it would start its threads {} times", iterations(site.outer));
    const auto is_exempt = [&](const Access& a, const Access& b) {
      const auto is_indirect = [](const Expr& position) {
        return position.as<Affine>() == nullptr;
      };
      return (options.fault == Fault::ParallelReduction && commute(a, b)) ||
             (options.fault == Fault::ParallelScatter && a.store == b.store &&
              std::ranges::any_of(a.element->indices, is_indirect));
    };
    if (const auto pair = carried_dependence(program, site, is_exempt))
      return refuse("threads would race between {}", *pair);
    For parallel = site.loop;
    parallel.is_parallel = true;
    return Block{{std::move(parallel)}};
  });
}

MaybeRefusal unroll(Program& program, const Step& step, const LoweringOptions& /*options*/) {
  return change_loop(program, step, [&](const Site& site) -> BlockOrRefusal {
    if (!site.loop.is_plain()) return refuse("it is parallel or unrolled already");
    for (Access& access : site.accesses()) {
      std::erase_if(access.loops,
                    [&](const For* loop) { return loop != &site.loop && !loop->is_unrolled; });
      if (iterations(access.loops) > kMostUnrolledCopies)
        return refuse("a statement would have more than {} copies", kMostUnrolledCopies);
    }
    For unrolled = site.loop;
    unrolled.is_unrolled = true;
    return Block{{std::move(unrolled)}};
  });
}

MaybeRefusal vectorise(Program& program, const Step& step, const LoweringOptions& options) {
  return change_loop(program, step, [&](const Site& site) -> BlockOrRefusal {
    const int64_t lanes = step.sizes.empty()
                              ? natural_lanes(program, site.loop, options.vector_bytes)
                              : step.sizes.front();
    if (lanes < 2 || lanes > kMostLanes || !std::has_single_bit(static_cast<uint64_t>(lanes)))
      return refuse("the lanes must be a power of two from 2 to {}", kMostLanes);
    if (site.loop.extent == 1) return refuse("it has one iteration");
    if (is_in_or_around(site, &For::is_vector)) return refuse("the nest has a vector already");
    if (site.loop.is_parallel || holds_loop(site.loop.body, &For::is_parallel))
      return refuse("its lanes would have threads");

    const auto is_reduction = [&](const Access& access) {
      return is_reduced_over(*access.store, std::span(access.loops).subspan(site.outer.size()));
    };
    const auto is_exempt = [&](const Access& a, const Access& b) {
      return (commute(a, b) && is_reduction(a) && is_reduction(b)) ||
             (options.fault == Fault::VectoriseCarriedDependence && a.writes() != b.writes());
    };
    if (const auto pair = carried_dependence(program, site, is_exempt))
      return refuse("lanes would run {} together", *pair);
    return as_vectors(site.loop, lanes, step.masked, options.fault);
  });
}

}  // namespace tgauge::loops
