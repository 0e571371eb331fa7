#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>

#include "cli/commands/checking.h"
#include "cli/commands/commands.h"
#include "corpus/regressions.h"
#include "ir/base/file_changes.h"
#include "ir/json/case_json.h"
#include "ir/output/output.h"
#include "reports/json_lines.h"
#include "reports/junit.h"
#include "triage/investigation.h"

namespace tgauge::cli {
namespace {

struct Add {
  std::vector<std::string> paths;
  std::string corpus{kDefaultCorpus};
  std::string name;
  CaseFlags reading;
  bool json = false;

  void define(Parser& parser) {
    parser.add({"CASE", "", kCaseHelp, true}, paths);
    parser.add({"--dir,--corpus", "DIR", "The corpus (default: corpus/regressions)"}, corpus);
    parser.add({"--name", "NAME", "The file's name (default: made from the case)"}, name);
    reading.define(parser);
    define_json(parser, json);
  }

  Exit run() const {
    require(name.empty() || paths.size() == 1, "--name names one case; add the cases one by one");
    for (const std::string& path : paths) {
      const std::vector<RunFiles> runs = reading.runs(path);
      require(name.empty() || runs.size() == 1,
              "--name names one case, but {} has {} runs; drop it, or add each with --run N",
              printable(path), runs.size());
      add_in_turn(path, runs);
    }
    return Exit::Clean;
  }

  /// A later run is filed with those before it, since a compiler may fail only after them.
  void add_in_turn(const std::string& path, const std::vector<RunFiles>& runs) const {
    std::vector<tgauge::Run> earlier;
    for (const RunFiles& run : runs) {
      LoadedRun loaded = reading.load(path, run);
      Case& test_case = loaded.test_case;
      test_case = with_graph_read(path, std::move(test_case));
      if (!earlier.empty() && test_case.onnx_source != nullptr) {
        test_case.is_traced = true;
        test_case.earlier_runs = earlier;
      }
      add(path, loaded);
      earlier.push_back(test_case.first_run());
    }
  }

  void add(const std::string& path, const LoadedRun& run) const {
    const Case& test_case = run.test_case;
    // An undefined case could never pass.
    fast_expectations(test_case.graph, ContractFlag().for_case(test_case));
    require_telling_inputs(path, run);
    const auto [filed, is_new] = add_regression(corpus, test_case, name);
    print(json ? report_line("corpus-add",
                             {{"case", filed.string()}, {"source", path}, {"added", is_new}})
               : fmt::format("{} {}\n",
                             is_new ? "added" : "already there:", printable(filed.string())));
  }
};

/// A corpus's cases, and what is expected of them.
struct Corpus {
  fs::path folder;
  std::vector<fs::path> cases;
  fs::path expected_file;
  ExpectedFailures expected;

  std::string name_of(const fs::path& path) const { return path.lexically_relative(folder); }
};

struct CorpusFlags {
  std::string folder{kDefaultCorpus};
  std::string expected;

  void define(Parser& parser) {
    parser.add({"DIR,--dir,--corpus", "",
                "A corpus, or a campaign's folder (default: corpus/regressions)"},
               folder);
    parser.add(
        {"--expected", "FILE", "The expected failures (default: DIR/expected-failures.json)"},
        expected);
  }

  Corpus open(bool makes_expected_file = false) const {
    Corpus corpus{folder, regression_files(folder),
                  expected.empty() ? fs::path(folder) / kExpectedFailuresFile : fs::path(expected)};
    std::erase_if(corpus.cases, [&](const fs::path& path) {
      std::error_code ignored;
      return fs::equivalent(path, corpus.expected_file, ignored);
    });
    require(!corpus.cases.empty(), "{} holds no cases; `tgauge corpus add` puts one there",
            in_quotes(folder));
    if (fs::exists(corpus.expected_file) || (!expected.empty() && !makes_expected_file))
      corpus.expected = ExpectedFailures::read(corpus.expected_file);
    return corpus;
  }
};

struct List {
  CorpusFlags source;
  bool json = false;

  void define(Parser& parser) {
    source.define(parser);
    define_json(parser, json);
  }

  Exit run() const {
    for (const fs::path& path : source.open().cases) {
      print(json ? report_line("corpus-list", {{"case", path.string()}})
                 : printable(path.string()) + "\n");
    }
    return Exit::Clean;
  }
};

struct Run {
  CorpusFlags source;
  CaseChecks checks{.target = {.target = "cpu"}};
  std::string junit_file;
  bool update = false;
  std::string reason;

  void define(Parser& parser) {
    source.define(parser);
    checks.target.define(parser, false);
    parser.add({"--junit", "FILE", "Also write the results here, as JUnit XML"}, junit_file);
    parser.add_switch("--update-expected", "From now on, expect this run's failures on this target",
                      update);
    parser.add({"--reason", "TEXT", "What to note beside the failures that it adds"}, reason);
    define_min_decided(parser, checks.min_decided);
    define_json(parser, checks.json);
  }

  void write(const JUnitReport& junit) const {
    if (!junit_file.empty())
      at_place("--junit", [&] { write_output(junit_file, FileKind::JUnit, junit.xml()); });
  }

  /// So that a run that is killed, or can't start, doesn't leave an earlier run's results.
  void write_unfinished_junit() const {
    if (is_stream(junit_file)) return;  // A pipe would get both documents.
    JUnitReport junit(checks.target.setup());
    junit.add_error("corpus run", "the run didn't finish; its log says why");
    write(junit);
  }

  /// The corpus's expected failures, less those on this target whose cases are gone.
  ExpectedFailures still_expected(const Corpus& corpus, const TargetSetup& setup) const {
    std::set<std::string> names;
    for (const fs::path& path : corpus.cases) names.insert(corpus.name_of(path));
    ExpectedFailures left = corpus.expected;
    for (const ExpectedFailure& entry : corpus.expected.entries()) {
      if (!entry.applies_to(setup) || names.contains(entry.name)) continue;
      require(update, "{}: {} has no case {}; correct the entry, or drop it with --update-expected",
              printable(corpus.expected_file.string()), in_quotes(source.folder),
              in_quotes(entry.name));
      left.expect(entry.name, setup, Verdict::Pass, "");
    }
    return left;
  }

  Exit run() const {
    require(update || reason.empty(), "--reason goes with --update-expected; add that, or drop it");
    write_unfinished_junit();
    const Corpus corpus = source.open(update);
    const TargetSetup setup = checks.target.setup();
    ExpectedFailures updated = still_expected(corpus, setup);
    CaseChecker checker(checks);
    JUnitReport junit(setup);
    junit.set_version(checker.checker().capabilities().version);

    const Style style(stdout);
    std::map<Standing, int64_t> standings;
    for (const fs::path& path : corpus.cases) {
      const auto start = std::chrono::steady_clock::now();
      Replay replay{corpus.name_of(path), checker.check(path)};
      replay.seconds =
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      replay.expected = corpus.expected.find(replay.name, setup, replay.report.outcome);
      print(checks.json ? replay_line(replay) : replay_text(replay, style));
      junit.add(replay);
      ++standings[replay.standing()];
      if (is_surprise(replay.standing()))
        updated.expect(replay.name, setup, replay.report.outcome.verdict, reason);
    }
    if (!checks.json) print(standings_text(standings));

    const bool changed = updated.entries() != corpus.expected.entries();
    const std::string file = printable(corpus.expected_file.string());
    if (changed && update) {
      updated.write(corpus.expected_file);
      fmt::print(stderr, "updated {}\n", file);
    } else if (changed) {
      fmt::print(stderr, "to accept these results, add --update-expected, which writes {}\n", file);
    }
    const Exit status = checker.status(changed && !update,
                                       !standings.contains(Standing::NotJudged) ||
                                           checker.tally().judged_share() >= checks.min_decided);
    if (status == Exit::Inconclusive) {
      const std::string message = fmt::format("inconclusive: only {:.0f}% of the work was judged",
                                              100 * checker.tally().judged_share());
      fmt::print(stderr, "tgauge: {}\n", message);
      junit.add_error("corpus run", message);
    }
    write(junit);
    return status;
  }
};

struct Minimise {
  CorpusFlags source;
  std::string out;
  CaseChecks checks;

  void define(Parser& parser) {
    source.define(parser);
    parser.add({"-o,--out", "DIR", "A new folder for the cases that stay", true}, out);
    checks.target.define(parser, false);
    define_json(parser, checks.json);
  }

  static Candidate as_written(const fs::path& path) {
    const auto kept_unread = [&](const std::exception& error) {
      fmt::print(stderr, "kept unread: {}: {}\n", printable(path.string()), error.what());
      return Candidate{.path = path, .is_pinned = true};
    };
    // A model's own bytes may show a failure that its graph doesn't.
    if (lowercase(path.extension().string()) != ".json") return {.path = path, .is_pinned = true};
    try {
      const Case test_case = read_case_file(path);
      // Recorded outputs are some compiler's answer, which may be a failure that nothing here sees.
      return {path, features_of(test_case), std::ssize(test_case.graph.nodes()),
              test_case.recorded.has_value() || test_case.torch != nullptr};
    } catch (const InputError& error) {
      return kept_unread(error);
    } catch (const UnsupportedError& error) {
      return kept_unread(error);
    }
  }

  static void add_behaviour(Candidate& candidate, CaseChecker& checker) {
    const CheckReport report = checker.check(candidate.path);
    const Outcome& outcome = report.outcome;
    candidate.features.merge(features_of(outcome));
    if (!is_finding(outcome.verdict) || !checker.latest()) return;
    const bool is_in_part = outcome.part && outcome.verdict != Verdict::Divergent;
    Case failing = is_in_part ? *outcome.part->test_case : *checker.latest();
    failing.contract = checker.checker().contract_for(failing);
    const Cause cause = cause_of_failure(checker.checker(), std::move(failing), outcome);
    candidate.features.insert("cause " + cause.text());
  }

  Exit run() const {
    const TargetFlags& target = checks.target;
    require(!target.target.empty() || (target.fault + target.baseline + target.contract.name +
                                       target.timeout + target.memory)
                                          .empty(),
            "without a --target nothing is run; add one, or drop the flags that say how");
    const Corpus corpus = source.open();
    at_place("--out", [&] { check_copy_destination(corpus.folder, out); });
    std::optional<CaseChecker> checker;
    if (!target.target.empty()) checker.emplace(checks);

    std::set<std::string> known_to_fail;
    for (const ExpectedFailure& entry : corpus.expected.entries()) known_to_fail.insert(entry.name);
    std::vector<Candidate> candidates;
    StatusLine status;
    for (const fs::path& path : corpus.cases) {
      Candidate& candidate = candidates.emplace_back(as_written(path));
      candidate.is_pinned |=
          belongs_to_finding(path) || known_to_fail.contains(corpus.name_of(path));
      if (checker) add_behaviour(candidate, *checker);
      status.show(fmt::format("case {} of {}", candidates.size(), corpus.cases.size()));
    }
    const Selection selection = select_cases(std::move(candidates));
    copy_selection(corpus.folder, selection, out);
    status.clear();
    print(checks.json ? selection_line(selection, out) : selection_text(selection, out));
    return Exit::Clean;
  }
};

}  // namespace

void add_corpus(Parser& parser) {
  Parser corpus = parser.command("corpus", "Keep regression cases, and replay them");
  corpus.needs_command();
  add_command<Add>(corpus, "add", "File cases in a corpus",
                   "tgauge corpus add campaign/findings/mismatch-sub-1a2b3c4d");
  add_command<List>(corpus, "list", "Name the cases of a corpus", "tgauge corpus list cases");
  add_command<Run>(corpus, "run", "Check every case of a corpus (default target: cpu)",
                   "tgauge corpus run --target loops --junit results.xml");
  add_command<Minimise>(corpus, "minimise", "Copy the fewest cases that cover what all of them do",
                        "tgauge corpus minimise cases --target cpu --out fewer");
  add_command<Minimise>(corpus, "minimize", "", "");
}

}  // namespace tgauge::cli
