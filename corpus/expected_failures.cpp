#include "corpus/expected_failures.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "ir/base/limits.h"
#include "ir/json/document.h"

namespace tgauge {
namespace {

constexpr int kFormat = 1;

using Key = std::tuple<std::string, std::string, std::string>;

Key key_of(const ExpectedFailure& entry) { return {entry.name, entry.target, entry.fault}; }

ExpectedFailure read_entry(const JsonView& json) {
  json.expect_keys({"case", "target", "fault", "verdict", "flaky", "reason"});
  ExpectedFailure entry{.name = fs::path(json["case"].text()).lexically_normal(),
                        .target = json["target"].text()};
  const JsonView verdict = json["verdict"];
  entry.verdict = verdict.locate([name = verdict.text()] { return parse_verdict(name); });
  if (!is_finding(entry.verdict))
    verdict.fail("only a finding, such as \"mismatch\", can be expected; remove the entry");
  if (const auto fault = json.find("fault")) entry.fault = fault->text();
  if (const auto flaky = json.find("flaky")) entry.flaky = flaky->boolean();
  if (const auto reason = json.find("reason")) entry.reason = reason->text();
  return entry;
}

std::string entry_line(const ExpectedFailure& entry) {
  Json json = {{"case", entry.name}, {"target", entry.target}};
  if (!entry.fault.empty()) json["fault"] = entry.fault;
  json["verdict"] = to_string(entry.verdict);
  if (entry.flaky) json["flaky"] = true;
  if (!entry.reason.empty()) json["reason"] = entry.reason;
  return "\n    " + json_line(json);
}

}  // namespace

std::string_view to_string(Standing standing) {
  constexpr std::array kNames = {"pass",        "not-judged",      "expected-failure", "invalid",
                                 "new-failure", "unexpected-pass", "changed-verdict"};
  return kNames[static_cast<size_t>(standing)];
}

Standing standing_of(Verdict verdict, const ExpectedFailure* expected) {
  if (verdict == Verdict::Invalid) return Standing::Invalid;
  if (expected == nullptr) {
    if (is_finding(verdict)) return Standing::NewFailure;
    return verdict == Verdict::Pass ? Standing::Passed : Standing::NotJudged;
  }
  if (verdict == expected->verdict) return Standing::FailedAsExpected;
  if (verdict != Verdict::Pass) return Standing::ChangedVerdict;
  return expected->flaky ? Standing::Passed : Standing::UnexpectedPass;
}

ExpectedFailures ExpectedFailures::read(const fs::path& path) {
  return at_place(printable(path.string()), [&] {
    const Json json = parse_json(read_file(path, limits::kJsonBytes));
    const JsonView root(json);
    root.expect_format(kFormat);
    root.expect_keys({"format", "failures"});
    if (!root.find("format")) root.fail(R"(the key "format" is missing; add "format": 1)");
    ExpectedFailures all;
    std::set<Key> seen;
    for (const JsonView& item : root["failures"].items()) {
      all.entries_.push_back(read_entry(item));
      if (!seen.insert(key_of(all.entries_.back())).second)
        item.fail("an earlier entry has the same case and target; remove one of them");
    }
    return all;
  });
}

void ExpectedFailures::write(const fs::path& path) const {
  std::vector<ExpectedFailure> sorted = entries_;
  std::ranges::sort(sorted, {}, key_of);
  std::vector<std::string> lines(sorted.size());
  std::ranges::transform(sorted, lines.begin(), entry_line);
  write_file(path, fmt::format("{{\n  \"format\": {},\n  \"failures\": [{}\n  ]\n}}\n", kFormat,
                               join(lines, ",")));
}

const ExpectedFailure* ExpectedFailures::find(std::string_view name, const TargetSetup& setup,
                                              const Outcome& outcome) const {
  const bool may_need_baseline =
      setup.baseline.empty() && !is_finding(outcome.verdict) && outcome.decided() < 1;
  const auto found = std::ranges::find_if(entries_, [&](const ExpectedFailure& entry) {
    return entry.name == name && entry.applies_to(setup) &&
           (entry.verdict != Verdict::Divergent || !may_need_baseline);
  });
  return found == entries_.end() ? nullptr : &*found;
}

void ExpectedFailures::expect(const std::string& name, const TargetSetup& setup, Verdict verdict,
                              const std::string& reason) {
  const ExpectedFailure fresh{name, setup.target, setup.fault, verdict, false, reason};
  const auto old = std::ranges::find(entries_, key_of(fresh), key_of);
  if (old == entries_.end()) {
    if (is_finding(verdict)) entries_.push_back(fresh);
  } else if (is_finding(verdict)) {
    old->verdict = verdict;
  } else {
    entries_.erase(old);
  }
}

}  // namespace tgauge
