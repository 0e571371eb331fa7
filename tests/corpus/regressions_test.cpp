#include "corpus/regressions.h"

#include "ir/json/case_json.h"
#include "tests/corpus/findings.h"
#include "tests/support/catch.h"

namespace tgauge::testing {
namespace {

TEST_CASE("a case is filed once, under its ops and content") {
  const ScratchFolder corpus;
  const Filed first = add_regression(corpus.path(), chain_of({"Neg", "Abs"}), "");
  CHECK(first.is_new);
  CHECK(first.path.filename().string().starts_with("abs-neg-"));
  CHECK(case_text(read_case_file(first.path)) == case_text(chain_of({"Neg", "Abs"})));

  CHECK_FALSE(add_regression(corpus.path(), chain_of({"Neg", "Abs"}), "").is_new);
  CHECK(add_regression(corpus.path(), chain_of({"Abs", "Neg"}), "").path != first.path);
  CHECK(regression_files(corpus.path()).size() == 2);
}

TEST_CASE("a name never overwrites another case") {
  const ScratchFolder corpus;
  const fs::path path = add_regression(corpus.path(), chain_of({"Neg"}), "sign").path;
  CHECK(path == corpus.path() / "sign.json");
  CHECK_THROWS_WITH(add_regression(corpus.path(), chain_of({"Abs"}), "sign.json"),
                    mentions("holds another case"));
  CHECK(read_case_file(path).graph.nodes().front().op.name() == "Neg");
}

TEST_CASE("a name is a plain file name") {
  const ScratchFolder scratch;
  const std::string name = GENERATE("../beside", "sub/folder", ".hidden");
  CHECK_THROWS_WITH(add_regression(scratch.path() / "corpus", chain_of({"Neg"}), name),
                    mentions("plain file name"));
  CHECK(fs::is_empty(scratch.path()));
}

TEST_CASE("a campaign's folder is a corpus of its reduced cases") {
  const ScratchFolder scratch;
  const fs::path& root = scratch.path();
  for (const char* name : {"z.json", "a.json", "notes.txt", "campaign.json", "findings/x/case.json",
                           "findings/x/finding.json", "findings/x/original.json"}) {
    write_file(root / name, "{}");
  }
  CHECK(regression_files(root) ==
        std::vector{root / "a.json", root / "findings/x/case.json", root / "z.json"});
  CHECK_THROWS_WITH(regression_files(root / "absent"), mentions("tgauge corpus add"));
}

}  // namespace
}  // namespace tgauge::testing
