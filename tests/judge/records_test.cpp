#include <nlohmann/json.hpp>

#include "judge/digest.h"
#include "judge/journal.h"
#include "judge/rules.h"
#include "tests/support/catch.h"

namespace tgauge::testing {
namespace {

using namespace std::chrono_literals;
using judge::Journal;

TEST_CASE("a digest is the SHA-256 of its parts, each after its length") {
  // The published digest of the empty message.
  CHECK(judge::digest({}) == "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
  // printf 3:abc | sha256sum
  CHECK(judge::digest({"abc"}) ==
        "aab5f9ae99b2e38fb462025c8f72f570c9c811705d2a4277dc855d7fa293fe97");
  CHECK(judge::digest({"ab", "c"}) != judge::digest({"a", "bc"}));
  CHECK(judge::seed_from({}) == 0xe3b0c44298fc1c14U);
}

judge::Rules rules_in(const std::string& text) {
  const Json json = parse_json(text);
  return judge::read_rules(JsonView(json), {});
}

TEST_CASE("rules change only the defaults that they name") {
  const judge::Rules rules = rules_in(R"({"format": 1, "fresh_inputs": 5, "runs": {"time": "3s"},
      "entries": {"file_size": "1M"}, "scoring": {"copies": "void", "flaky": "ignore"}})");
  CHECK(rules.admission.fresh_inputs == 5);
  CHECK(rules.admission.file_bytes == 1 << 20);
  CHECK(rules.runs.time == 3s);
  CHECK(rules.runs.cpu_time == judge::Rules().runs.cpu_time);
  CHECK(rules.scoring.copies == judge::Copies::Void);
  CHECK_FALSE(rules.scoring.flaky_counts);
}

TEST_CASE("the referee gets every rule of admission") {
  const judge::Admission sent = rules_in(R"({"contract": "strict", "allowed": {"ops": ["Add"]},
      "entries": {"nodes": 7, "min_decided": 0.25, "schedules": false}})")
                                    .admission;
  const judge::Admission got = rules_in(json_line(admission_json(sent))).admission;
  CHECK(got.contract == contract_named("strict"));
  CHECK(got.allowed.ops == sent.allowed.ops);
  CHECK(got.nodes == 7);
  CHECK(got.min_decided == 0.25);
  CHECK_FALSE(got.schedules);
}

TEST_CASE("a mistake in the rules is refused with its remedy") {
  CHECK_THROWS_WITH(rules_in(R"({"runs": {"time": 3}})"), mentions("with a unit"));
  CHECK_THROWS_WITH(rules_in(R"({"scoring": {"hidden_share": 2}})"), mentions("from 0 to 1"));
  CHECK_THROWS_WITH(rules_in(R"({"scoring": {"by": "luck"}})"), mentions("choose from"));
  CHECK_THROWS_WITH(rules_in(R"({"entries": {"node": 3}})"), mentions("node"));
}

judge::Opening opening(std::optional<uint64_t> seed = std::nullopt, std::string system = "a") {
  return {.seed = seed, .contract = contract_named("portable"), .system = std::move(system)};
}

contest::Result explained_crash() {
  return {.verdict = Verdict::Crash,
          .message = "SIGSEGV",
          .flaky = true,
          .inputs = 2,
          .cause = Cause{Verdict::Crash, "SIGSEGV", "fuse", true, {"Sin"}, {"an empty operand"}},
          .timing = contest::Timing{0.5, 2, 1, 3}};
}

TEST_CASE("a journal gives back its seed and its results, until the system changes") {
  const ScratchFolder scratch;
  const fs::path file = scratch.path() / "journal.jsonl";
  Journal(file, opening(9)).add("key", explained_crash());
  {
    const Journal resumed(file, opening());
    CHECK(resumed.seed() == 9);
    CHECK_FALSE(resumed.find("another key"));
    const contest::Result result = resumed.find("key").value();
    CHECK(result.verdict == Verdict::Crash);
    CHECK(result.flaky);
    CHECK(result.inputs == 2);
    CHECK(result.cause.value().text() == explained_crash().cause->text());
    CHECK(result.timing.value().compile == 0.5);
  }
  CHECK_FALSE(Journal(file, opening(9, "b")).find("key"));
}

TEST_CASE("the first result for a key stands, unless a later one adds a cause") {
  const ScratchFolder scratch;
  Journal journal(scratch.path() / "journal.jsonl", opening());
  journal.add("key", {Verdict::Crash, "first"});
  CHECK(journal.add("key", {Verdict::Mismatch, "second"}).message == "first");
  CHECK(journal.add("key", explained_crash()).cause.has_value());
}

TEST_CASE("a line that a kill cut short is dropped, and the journal goes on after it") {
  const ScratchFolder scratch;
  const fs::path file = scratch.path() / "journal.jsonl";
  {
    Journal journal(file, opening());
    journal.add("whole", {});
    journal.add("cut", {});
  }
  fs::resize_file(file, fs::file_size(file) - 5);
  Journal(file, opening()).add("later", {});
  const Journal resumed(file, opening());
  CHECK(resumed.find("whole"));
  CHECK_FALSE(resumed.find("cut"));
  CHECK(resumed.find("later"));
}

}  // namespace
}  // namespace tgauge::testing
