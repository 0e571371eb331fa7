#include "tests/corpus/findings.h"
#include "tests/support/catch.h"

namespace tgauge::testing {
namespace {

std::string cause(const Names& ops, const Outcome& outcome = wrong_value(),
                  const Subject& subject = {"cpu"}) {
  return cause_of(subject, outcome, chain_of(ops).graph);
}

TEST_CASE("a fingerprint is FNV-1a") {
  CHECK(fingerprint("") == "cbf29ce484222325");
  CHECK(fingerprint("a") == "af63dc4c8601ec8c");
  CHECK(fingerprint("foobar") == "85944171f73967e8");
}

TEST_CASE("a cause ignores the order of ops and the numbers in a message") {
  CHECK(cause({"Neg", "Abs"}) == cause({"Abs", "Neg", "Abs"}));
  CHECK(cause({"Neg"}, {Verdict::Crash, "bad tile 32"}) ==
        cause({"Neg"}, {Verdict::Crash, "bad tile 4"}));
}

TEST_CASE("another op, symptom, target or fault is another cause") {
  Outcome special = wrong_value();
  special.special_values = true;
  const std::string plain = cause({"Neg"});
  CHECK(plain != cause({"Exp"}));
  CHECK(plain != cause({"Neg"}, special));
  CHECK(plain != cause({"Neg"}, {Verdict::Timeout}));
  CHECK(plain != cause({"Neg"}, wrong_value(), {"loops"}));
  CHECK(plain != cause({"Neg"}, wrong_value(), {"cpu", "sub-from-zero"}));
}

TEST_CASE("an id names the verdict and at most three ops") {
  const Graph graph = chain_of({"Neg", "Exp", "Sin", "Abs"}).graph;
  CHECK(id_of("foobar", wrong_value(), graph) == "mismatch-abs-exp-neg-f73967e8");
  CHECK(slug_of(chain_of({}).graph) == "empty");
}

TEST_CASE("replay flags keep a user's text one word") {
  CHECK(subject_flags({"cpu:O2", "div-by-shift", "loops", {"--timeout", "5s"}}) ==
        "--target cpu:O2 --fault div-by-shift --baseline loops --timeout 5s");
  CHECK(subject_flags({"python:my $dir/a.py"}) == "--target 'python:my $dir/a.py'");
}

TEST_CASE("a tally weighs each case alike, and a finding as fully judged") {
  const Graph graph = chain_of({"Neg", "Neg", "Abs"}).graph;
  Tally tally;
  CHECK(tally.judged_share() == 0);
  tally.add(graph, {.verdict = Verdict::Pass, .elements = 1000, .decided_elements = 500});
  tally.add(graph, {.verdict = Verdict::Pass, .elements = 1, .decided_elements = 1});
  tally.add(graph, {Verdict::Unsupported});
  tally.add(graph, {Verdict::Crash});
  CHECK(tally.judged_share() == 2.5 / 4);
  CHECK(tally.count(Verdict::Pass) == 2);
  CHECK(tally.failures() == 1);
  CHECK(tally.nodes == 12);
  CHECK(tally.ops.at("Neg") == 8);
}

}  // namespace
}  // namespace tgauge::testing
