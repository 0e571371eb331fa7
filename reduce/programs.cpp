#include "reduce/programs.h"

#include <unordered_set>

#include "ir/base/error.h"
#include "ir/case/torch_program.h"
#include "reference/undefined.h"

namespace tgauge::reduction {
namespace {

/// Gives `nullopt` for a candidate that isn't known to be well-defined.
std::optional<Trial> trial_of(const Case& candidate, const ReduceOptions& options) {
  if (is_costly(candidate.graph)) return options.test(candidate, nullptr, 0);
  Expectations expected;
  try {
    expected = fast_expectations(candidate.graph, options.contract);
  } catch (const Undefined& undefined) {
    if (undefined.certain || !options.is_too_wide) return std::nullopt;
    return options.test(candidate, nullptr, 0);
  } catch (const UnsupportedError&) {
    return std::nullopt;
  }
  return options.test(candidate, &expected, 0);
}

}  // namespace

Reduction reduce_program(Case failing, const ReduceOptions& options) {
  Reduction reduction{std::move(failing)};
  std::unordered_set<std::string> tried;
  bool has_shrunk = false;
  bool is_polished = false;
  // After a success, the next variant of the smaller program has about the same position.
  for (int64_t position = 0; !options.cancelled || !options.cancelled();) {
    std::optional<ProgramVariant> variant = options.smaller_program(reduction.best, position);
    // Sizes and values only help to read a wrong element, and one round for them is enough.
    const bool wants_polish = options.wrong_output && (!is_polished || has_shrunk);
    if (!variant || (variant->is_polish && !wants_polish)) {
      if (!std::exchange(has_shrunk, false)) break;
      position = 0;
      is_polished = true;
      continue;
    }
    auto& [candidate, found_at, is_polish] = *variant;
    position = found_at + 1;
    if (!tried.insert(candidate.torch->source).second) continue;
    const std::optional<Trial> trial = trial_of(candidate, options);
    reduction.checks += trial ? 1 : 0;
    if (!trial || !trial->fails) continue;
    reduction.best = std::move(candidate);
    position = found_at;
    has_shrunk = true;
    if (options.on_progress) options.on_progress(reduction.best);
  }
  return reduction;
}

}  // namespace tgauge::reduction
