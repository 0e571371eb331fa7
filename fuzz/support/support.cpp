#include "fuzz/support/support.h"

#include <fmt/format.h>

#include <algorithm>

#include "fuzz/support/cache.h"
#include "fuzz/support/probing.h"
#include "ir/base/limits.h"

namespace tgauge {
namespace {

struct Stopped : std::exception {};

/// Adds to `gaps` until all of the profile's ops are in it, or it must stop. Says if it added any.
bool learn_more(Compiler& compiler, const SupportOptions& options, Gaps& gaps) {
  int64_t probes = 0;
  const support::Probe takes = [&](const Case& test_case) {
    if (options.must_stop && options.must_stop(probes++)) throw Stopped();
    return compiler.supports(test_case);
  };
  if (support::has_outgrown(gaps, [&](const Case& one) { return compiler.supports(one); }))
    gaps = {};
  const size_t known = gaps.ops.size();
  try {
    if (known == 0) {
      const int answered = support::newest_answered_opset([&](const Case& test_case) {
        if (options.must_stop && options.must_stop(probes++)) throw Stopped();
        return !std::holds_alternative<RunFailure>(compiler.answer(test_case));
      });
      if (answered == limits::kNewestOpset && !support::refuses_something(takes, options.profile))
        return false;
      gaps.newest_opset = std::min(answered, support::newest_opset(takes));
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

Shortcomings shortcomings_of(const Gaps& gaps, const Profile& profile, support::DTypesByOp passed) {
  Shortcomings found;
  const bool names_ops = !profile.ops.empty();
  // The ops that the user can expect to be tested, and those of them that won't be.
  size_t expected = 0;
  std::vector<std::string> missing;
  for (const OpDef* op : all_ops()) {
    if (!profile.allows(*op)) continue;
    const std::string name(op->name);
    const DTypeSet had = passed[name] & profile.dtypes;
    const bool is_expected = !profile.dtypes_of(*op).empty() && (names_ops || !had.empty());
    if (is_expected) ++expected;
    if (!gaps.ops.contains(name)) {
      ++found.untried;
      continue;
    }
    const DTypeSet has = dtypes_with(gaps, *op) & profile.dtypes;
    if (has.empty() && !profile.dtypes_of(*op).empty()) found.lacking.push_back(name);
    const DTypeSet lost = had - has;
    if (!lost.empty()) found.lost.push_back(fmt::format("{} on {}", name, to_string(lost)));
    if (!lost.empty() && names_ops) found.gone.push_back(name);
    if (has.empty() && is_expected) missing.push_back(name);
  }
  // This holds without a history too, which a fresh machine lacks.
  if (2 * missing.size() > expected) found.gone = std::move(missing);
  return found;
}

}  // namespace

Support learn_support(Compiler& compiler, const SupportOptions& options) {
  if (!compiler.capabilities().has_gaps) return {};
  const support::Cache cache(options.name, compiler);
  Gaps gaps = cache.load().value_or(Gaps());
  if (learn_more(compiler, options, gaps)) cache.save(gaps);
  if (gaps.ops.empty()) return {};
  Shortcomings shortcomings =
      shortcomings_of(gaps, options.profile, support::History(options.name).load());
  return {std::make_shared<const Gaps>(std::move(gaps)), std::move(shortcomings)};
}

void miss_what_all_lack(std::vector<TargetSummary>& targets) {
  for (const std::string& op : targets.front().shortcomings.lacking) {
    const auto lacks_it = [&](const TargetSummary& target) {
      return std::ranges::count(target.shortcomings.lacking, op) > 0;
    };
    if (!std::ranges::all_of(targets, lacks_it)) continue;
    for (TargetSummary& target : targets) {
      std::vector<std::string>& gone = target.shortcomings.gone;
      if (std::ranges::count(gone, op) == 0) gone.push_back(op);
    }
  }
}

void remember_passes(const Compiler& compiler, const std::string& name, const Tally& passed) {
  if (!compiler.capabilities().has_gaps || passed.cases == 0) return;
  support::DTypesByOp dtypes;
  for (const auto& [op, counts] : passed.ops) {
    for (size_t i = 0; i < counts.size(); ++i) {
      if (counts[i] > 0) dtypes[op] = dtypes[op] | DTypeSet{kAllDTypes[i]};
    }
  }
  support::History(name).add(dtypes);
}

}  // namespace tgauge
