#include "fuzz/support/support.h"

#include <fmt/format.h>

#include "fuzz/support/cache.h"
#include "fuzz/support/probing.h"

namespace tgauge {
namespace {

struct Stopped : std::exception {};

/// Adds to `gaps` until all of the profile's ops are in it, or it must stop. Says if it added any.
bool learn_more(Target& target, const SupportOptions& options, Gaps& gaps) {
  int64_t probes = 0;
  const support::Probe takes = [&](const Case& subject) {
    if (options.must_stop && options.must_stop(probes++)) throw Stopped();
    return target.supports(subject);
  };
  if (support::has_outgrown(gaps, [&](const Case& one) { return target.supports(one); })) gaps = {};
  const size_t known = gaps.ops.size();
  try {
    if (known == 0) {
      if (!support::refuses_something(takes, options.profile)) return false;
      gaps.newest_opset = support::newest_opset(takes);
    }
    for (const OpDef* op : all_ops()) {
      if (!options.profile.allows(*op) || gaps.ops.contains(op->name)) continue;
      if (options.on_op) options.on_op(op->name);
      gaps.ops.emplace(op->name, support::gaps_in(*op, takes, gaps.newest_opset));
    }
  } catch (const Stopped&) {
    return gaps.ops.size() > known;
  }
  return gaps.ops.size() > known;
}

DTypeSet dtypes_with(const Gaps& gaps, const OpDef& op) {
  return op.dtypes_in(gaps.newest_opset) - gaps.ops.find(op.name)->second.dtypes;
}

}  // namespace

Support learn_support(Target& target, const SupportOptions& options) {
  if (!target.has_gaps()) return {};
  const support::Cache cache(options.name, target.version(), target.revision());
  Gaps gaps = cache.current().value_or(Gaps());
  if (learn_more(target, options, gaps)) cache.save(gaps);
  if (gaps.ops.empty()) return {};

  const Gaps before = cache.previous().value_or(Gaps());
  Support support;
  for (const OpDef* op : all_ops()) {
    if (!options.profile.allows(*op)) continue;
    if (!gaps.ops.contains(op->name)) {
      ++support.untried;
      continue;
    }
    const DTypeSet dtypes = dtypes_with(gaps, *op);
    if ((dtypes & options.profile.dtypes).empty() && !options.profile.dtypes_of(*op).empty()) {
      support.lacking.emplace_back(op->name);
    }
    const DTypeSet lost =
        before.ops.contains(op->name) ? dtypes_with(before, *op) - dtypes : DTypeSet();
    if (!lost.empty()) support.lost.push_back(fmt::format("{} on {}", op->name, to_string(lost)));
  }
  support.gaps = std::make_shared<const Gaps>(std::move(gaps));
  return support;
}

}  // namespace tgauge
