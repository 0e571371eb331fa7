#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <set>

#include "check/checker.h"
#include "corpus/finding.h"
#include "fuzz/findings/evidence.h"
#include "fuzz/generator/policy.h"

namespace tgauge {

/// Takes the cases whose index leaves `index` when divided by `count`.
struct Shard {
  uint64_t index = 0;
  uint64_t count = 1;
};

struct CampaignOptions {
  CheckerOptions checker;
  Subject subject;
  /// Its contract is replaced by the one that the cases are judged under.
  Policy policy;
  /// Drawn if there is none, unless `out` has a campaign to resume.
  std::optional<uint64_t> seed;
  std::optional<uint64_t> runs;
  std::optional<std::chrono::milliseconds> time;
  Shard shard;
  int jobs = 1;
  /// A campaign with a folder resumes there. Without one, it starts at case 0 and keeps its
  /// findings under ./tgauge-out.
  fs::path out;
  /// Where to write every case, or empty.
  fs::path case_folder;
  bool stop_on_finding = false;
  bool reduce = true;
  /// A folder with findings that the user has seen, or empty.
  fs::path known;
  ReportWriter report;
  /// Ends the campaign early, keeping all that it has found.
  const std::atomic<bool>* interrupted = nullptr;
};

/// These are called one at a time.
struct CampaignEvents {
  /// Before the start, while it is learned what the target lacks of each op.
  std::function<void(std::string_view op)> learning;
  std::function<void(const CampaignSummary&)> started;
  /// Several times a second.
  std::function<void(const CampaignSummary&)> progressed;
  /// Once for each cause, when its files are written.
  std::function<void(const Finding&)> found;
};

/// Generates, checks, reduces and files cases. If Tensorgauge itself fails, the case is saved and
/// the `InternalError` says where.
CampaignSummary run_campaign(CampaignOptions options, const CampaignEvents& events = {});

}  // namespace tgauge
