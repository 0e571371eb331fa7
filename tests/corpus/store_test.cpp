#include "corpus/store/store.h"

#include "corpus/ledger.h"
#include "corpus/merge.h"
#include "corpus/store/finding_folder.h"
#include "ir/json/case_json.h"
#include "tests/corpus/findings.h"
#include "tests/support/catch.h"

namespace tgauge::testing {
namespace {

/// Case `index`, reduced to `ops`, and blamed on one optimisation.
Finding failure_of(const Names& ops, uint64_t index) {
  Finding finding{.cause = cause_of(wrong_value(), {{"fold"}, "fold"}, chain_of(ops).graph),
                  .setup = {"cpu"},
                  .outcome = wrong_value(),
                  .reduced = chain_of(ops, index),
                  .nodes = std::ssize(ops)};
  finding.id = id_of(finding);
  return finding;
}

void write_finding(const fs::path& home, const Finding& finding, const Case& original) {
  Output output;
  add_finding(output, home, finding, original,
              {{fmt::format("repro.{}", finding.nodes), "a reproducer"}});
  output.commit();
}

Finding file_in(Ledger& ledger, Finding failure, const std::string& id = "") {
  failure.id = id.empty() ? ledger.id_for(failure) : id;
  return ledger.file(std::move(failure), [](const Finding& finding, const fs::path& home) {
    write_finding(home, finding, finding.reduced);
  });
}

uint64_t index_in(const fs::path& file) { return read_case_file(file).origin.value().index; }

Stream stream_of(Shard shard, int64_t cases, std::map<std::string, Sighting> sightings = {}) {
  Stream stream{
      .settings = "a", .shard = shard, .targets = {{{"cpu"}}}, .sightings = std::move(sightings)};
  for (int64_t i = 0; i < cases; ++i) stream.targets[0].tally.add(chain_of({"Neg"}).graph, {});
  return stream;
}

void save(Store& store, const Stream& stream) { store.database().save({&stream, 1}); }

TEST_CASE("one campaign at a time has a folder") {
  const ScratchFolder scratch;
  {
    const Store first(scratch.path() / "out");
    CHECK_THROWS_WITH(Store(first.folder()), mentions("another campaign is running"));
  }
  CHECK_NOTHROW(Store(scratch.path() / "out"));
}

TEST_CASE("a file is no campaign folder") {
  const ScratchFolder scratch;
  write_file(scratch.path() / "out", "");
  CHECK_THROWS_WITH(Store(scratch.path() / "out"), mentions("give --out another path"));
}

TEST_CASE("a stream comes back whole, and replaces only its own copy") {
  const ScratchFolder scratch;
  Store store(scratch.path());
  Stream stream = stream_of({1, 2}, 3, {{"crash-neg-0", {2, 1.5}}});
  stream.seed = UINT64_MAX;
  stream.next_index = UINT64_MAX - 1;
  stream.unfinished = {5, UINT64_MAX - 2};
  stream.targets[0].tally.refusals["no \"Neg\""] = 4;
  stream.add_sample({10, 2, 3});
  save(store, stream);
  save(store, stream_of({0, 2}, 1));
  save(store, stream);

  const std::vector<Stream> read = read_campaign(scratch.path()).streams;
  REQUIRE(read.size() == 2);
  CHECK(read[0].cases() == 1);
  CHECK(read[1].has_cases_of(stream));
  CHECK(read[1].next_index == stream.next_index);
  CHECK(read[1].unfinished == stream.unfinished);
  CHECK(read[1].seconds() == 2);
  CHECK(read[1].sightings.at("crash-neg-0").first_time == 1.5);
  CHECK(read[1].targets[0].tally.ops == stream.targets[0].tally.ops);
  CHECK(read[1].targets[0].tally.refusals == stream.targets[0].tally.refusals);
}

TEST_CASE("a timeline stays bounded and even, and keeps the ends of a pause") {
  Stream stream;
  constexpr int kPause = 1'000'000;
  for (int i = 0; i < 20'000; ++i)
    stream.add_sample({1.0 * (i < 5000 ? i : i + kPause), 1.0 * i, i});
  REQUIRE(stream.timeline.size() == Stream::kMostSamples);
  CHECK(stream.timeline.front().cases == 0);
  CHECK(stream.timeline.back().cases == 19'999);
  for (size_t i = 1; i < stream.timeline.size(); ++i) {
    const int64_t cases = stream.timeline[i].cases - stream.timeline[i - 1].cases;
    CHECK(cases < 120);
    if (stream.timeline[i].time - stream.timeline[i - 1].time > kPause) CHECK(cases == 1);
  }
}

TEST_CASE("a damaged database is named, with a remedy") {
  const ScratchFolder scratch;
  write_file(scratch.path() / "campaign.db", std::string(4096, 'x'));
  CHECK_THROWS_WITH(Store(scratch.path()), mentions("campaign.db") && mentions("move it away"));
}

TEST_CASE("a step that fails leaves what was there") {
  const ScratchFolder scratch;
  Workspace workspace(scratch.path());
  const fs::path place = scratch.path() / "a" / "b";
  workspace.put(place, [](const fs::path& made) { write_file(made / "old", ""); });
  const auto half_write = [](const fs::path& made) {
    write_file(made / "new", "");
    reject("no room");
  };
  CHECK_THROWS_WITH(workspace.put(place, half_write), "no room");
  CHECK(fs::exists(place / "old"));
  CHECK_FALSE(fs::exists(place / "new"));
}

TEST_CASE("a folder that was being replaced in two steps is put back") {
  const ScratchFolder scratch;
  write_file(scratch.path() / ".tgauge-displaced/old/case.json", "");
  write_file(scratch.path() / ".tgauge-displaced/place", "lost");
  write_file(scratch.path() / ".tgauge-staging/1/half", "");
  const Workspace workspace(scratch.path());
  CHECK(fs::exists(scratch.path() / "lost/case.json"));
  CHECK_FALSE(fs::exists(scratch.path() / ".tgauge-displaced"));
  CHECK_FALSE(fs::exists(scratch.path() / ".tgauge-staging"));
}

TEST_CASE("a failing case is held until it is released") {
  const ScratchFolder scratch;
  Store store(scratch.path());
  const fs::path held = store.hold(chain_of({"Neg"}, 3));
  const fs::path other = store.hold(chain_of({"Neg"}, 4));
  CHECK(index_in(held) == 3);
  store.release(chain_of({"Neg"}, 3));
  CHECK_FALSE(fs::exists(held));
  CHECK(fs::exists(other));
}

TEST_CASE("a cause keeps its smallest case, of those the earliest, and the user's notes") {
  const ScratchFolder scratch;
  Store store(scratch.path());
  Ledger ledger(store);
  const auto file = [&](const Names& ops, uint64_t index) {
    return file_in(ledger, failure_of(ops, index), "one");
  };
  const fs::path path = file({"Neg", "Neg"}, 1).path;
  write_file(path.parent_path() / "notes/upstream.txt", "reported");
  CHECK(fs::exists(path.parent_path() / "repro.2"));
  file({"Neg"}, 5);
  CHECK(index_in(path) == 5);
  file({"Neg"}, 4);
  file({"Neg"}, 6);
  CHECK(file({"Neg", "Neg", "Neg"}, 0).nodes == 1);
  CHECK(index_in(path) == 4);
  CHECK(read_file(path.parent_path() / "notes/upstream.txt", 100) == "reported");
  CHECK_FALSE(fs::exists(path.parent_path() / "repro.2"));

  ledger.note({{case_key(ledger.findings().at("one")), {.passes = true}}});
  file({"Neg", "Neg"}, 9);
  CHECK(index_in(path) == 9);
}

TEST_CASE("findings are read back whole, from any depth") {
  const ScratchFolder scratch;
  CHECK(read_findings(scratch.path()).empty());
  Store store(scratch.path() / "nightly" / "cpu");
  Ledger ledger(store);
  Finding failure = failure_of({"Neg"}, 1);
  failure.setup.limit_flags = {"--timeout=1s"};
  failure.elements = ElementMap{{2}, 1, ".x", {{1, "2", "-2", "-2", "-2", "-2"}}};
  const Finding filed = file_in(ledger, failure);
  write_finding(store.folder() / ".tgauge-staging/1/half", failure, failure.reduced);

  const std::vector<Finding> read = read_findings(scratch.path());
  REQUIRE(read.size() == 1);
  CHECK(read[0].id == filed.id);
  CHECK(read[0].cause.text() == filed.cause.text());
  CHECK(read[0].cause.is_optimisation);
  CHECK(setup_flags(read[0].setup) == setup_flags(failure.setup));
  CHECK(read[0].elements.value().values.at(0).exact == "-2");
}

TEST_CASE("merging joins one cause under two ids, and counts each stream once") {
  const ScratchFolder scratch;
  const auto make = [&](const std::string& name, const std::string& id, const Stream& stream) {
    Store store(scratch.path() / name);
    Ledger ledger(store);
    file_in(ledger, failure_of({"Neg"}, stream.shard.index), id);
    save(store, stream);
    return store.folder();
  };
  const fs::path first = make("first", "one", stream_of({0, 2}, 5, {{"one", {2}}}));
  const fs::path early = make("early", "two", stream_of({1, 2}, 3, {{"two", {1}}}));
  const fs::path later = make("later", "two", stream_of({1, 2}, 6, {{"two", {4}}}));
  const auto count_after = [&](const std::vector<fs::path>& sources) {
    const CampaignRecord merged = merge_campaigns(sources, scratch.path() / "out");
    CHECK(merged.streams.size() == 2);
    REQUIRE(merged.findings.size() == 1);
    CHECK(read_findings(scratch.path() / "out").at(0).count == merged.findings[0].count);
    return merged.findings[0].count;
  };
  CHECK(count_after({first, early}) == 3);
  CHECK(count_after({first, early}) == 3);
  CHECK(count_after({later}) == 6);
  CHECK(count_after({early, first, later, scratch.path() / "out"}) == 6);
}

}  // namespace
}  // namespace tgauge::testing
