#include "corpus/store.h"

#include "ir/json/case_json.h"
#include "tests/corpus/findings.h"
#include "tests/support/catch.h"

namespace tgauge::testing {
namespace {

/// Files case `index`, reduced to `ops`, always under the same cause.
Finding file_in(Store& store, const Names& ops, uint64_t index, bool adds_to_stored_count = true) {
  Finding finding{.id = "mismatch-neg-0",
                  .cause = cause_of(wrong_value(), {{"fold"}, "fold"}, chain_of(ops).graph),
                  .subject = {"cpu"},
                  .outcome = wrong_value(),
                  .reduced = chain_of(ops, index)};
  store.file(finding, chain_of({"Exp", "Neg", "Neg", "Sin"}, index), adds_to_stored_count);
  return finding;
}

uint64_t index_in(const fs::path& file) { return read_case_file(file).origin.value().index; }

TEST_CASE("one campaign at a time claims a folder") {
  const ScratchFolder scratch;
  Store second(scratch.path() / "out");
  {
    Store first(scratch.path() / "out");
    CHECK_FALSE(fs::exists(first.folder()));
    first.claim();
    CHECK_THROWS_WITH(Store(first.folder()).claim(), mentions("another campaign is running"));
  }
  CHECK_NOTHROW(second.claim());
}

TEST_CASE("a file is no campaign folder") {
  const ScratchFolder scratch;
  write_file(scratch.path() / "out", "");
  CHECK_THROWS_WITH(Store(scratch.path() / "out").claim(), mentions("give --out another path"));
}

TEST_CASE("each stream resumes at its own bookmark") {
  const ScratchFolder scratch;
  Store store(scratch.path());
  CHECK_FALSE(store.find_bookmark("a", std::nullopt));
  store.save_bookmark({"a", 1, 10});
  store.save_bookmark({"a", UINT64_MAX, 20});
  store.save_bookmark({"b", 1, 30});
  store.save_bookmark({"a", 1, 40});

  const Store reopened(scratch.path());
  CHECK(reopened.find_bookmark("a", UINT64_MAX).value().next_index == 20);
  CHECK(reopened.find_bookmark("b", 1).value().next_index == 30);
  CHECK(reopened.find_bookmark("a", std::nullopt).value().next_index == 40);
  CHECK_FALSE(reopened.find_bookmark("b", 2));
}

TEST_CASE("a damaged record is named") {
  const ScratchFolder scratch;
  write_file(scratch.path() / "campaign.json", R"({"format": 1, "stre)");
  CHECK_THROWS_WITH(Store(scratch.path()).find_bookmark("a", 1), mentions("campaign.json"));
}

TEST_CASE("a failing case is held until its finding is filed") {
  const ScratchFolder scratch;
  Store store(scratch.path());
  const fs::path held = store.hold(chain_of({"Neg"}, 3));
  const fs::path other = store.hold(chain_of({"Neg"}, 4));
  CHECK(index_in(held) == 3);

  const Finding finding = file_in(store, {"Neg"}, 3);
  store.release(chain_of({"Neg"}, 3));
  CHECK_FALSE(fs::exists(held));
  CHECK(fs::exists(other));
  CHECK(finding.path == scratch.path() / "findings" / finding.id / "case.json");
  CHECK(read_case_file(finding.path).graph.nodes().size() == 1);
  CHECK(read_case_file(finding.path.parent_path() / "original.json").graph.nodes().size() == 4);
}

TEST_CASE("a cause keeps its smallest case, and of those the earliest") {
  const ScratchFolder scratch;
  Store store(scratch.path());
  const fs::path path = file_in(store, {"Neg", "Neg"}, 1).path;
  file_in(store, {"Neg"}, 5);
  CHECK(index_in(path) == 5);
  file_in(store, {"Neg"}, 4);
  file_in(store, {"Neg"}, 6);
  const Finding last = file_in(store, {"Neg", "Neg", "Neg"}, 0);
  CHECK(index_in(path) == 4);
  CHECK(index_in(path.parent_path() / "original.json") == 4);
  CHECK(last.nodes == 1);
  CHECK(last.count == 5);
  CHECK(file_in(store, {"Neg"}, 9, false).count == 1);
}

TEST_CASE("findings are read back from any depth, with their causes") {
  const ScratchFolder scratch;
  CHECK(read_findings(scratch.path()).empty());
  Store store(scratch.path() / "nightly" / "cpu");
  const Finding filed = file_in(store, {"Neg"}, 1);
  const std::vector<Finding> read = read_findings(scratch.path());
  REQUIRE(read.size() == 1);
  CHECK(read[0].id == filed.id);
  CHECK(read[0].cause.text() == filed.cause.text());
  CHECK(read[0].cause.is_optimisation);
}

}  // namespace
}  // namespace tgauge::testing
