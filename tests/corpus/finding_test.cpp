#include "corpus/tally.h"
#include "tests/corpus/findings.h"
#include "tests/support/catch.h"

namespace tgauge::testing {
namespace {

Cause cause(const Graph& graph, const Outcome& outcome = wrong_value(), const Blame& blame = {}) {
  return cause_of(outcome, blame, graph);
}

Graph pool(DType dtype, Attrs attrs) {
  attrs["kernel_shape"] = Ints{2};
  return single_op("MaxPool", {Tensor::filled({dtype, {1, 1, 6}}, 1)}, std::move(attrs));
}

TEST_CASE("a fingerprint is FNV-1a") {
  CHECK(fingerprint("") == "cbf29ce484222325");
  CHECK(fingerprint("a") == "af63dc4c8601ec8c");
  CHECK(fingerprint("foobar") == "85944171f73967e8");
}

TEST_CASE("a cause ignores the numbers in a message, but not its words") {
  const Graph graph = chain_of({"Neg"}).graph;
  const Cause tile = cause(graph, {Verdict::Crash, "bad tile 32"});
  CHECK(tile.explains(cause(graph, {Verdict::Crash, "bad tile 4"})));
  CHECK_FALSE(tile.explains(cause(graph, {Verdict::Crash, "stack overflow"})));
}

TEST_CASE("another op, verdict or culprit is another cause") {
  const Graph graph = chain_of({"Neg"}).graph;
  CHECK(cause(graph).explains(cause(graph)));
  CHECK_FALSE(cause(graph).explains(cause(chain_of({"Exp"}).graph)));
  CHECK_FALSE(cause(graph).explains(cause(graph, {Verdict::Timeout})));
  CHECK_FALSE(cause(graph).explains(cause(graph, wrong_value(), {{"fold"}, "fold"})));
}

TEST_CASE("a kernel's bug explains a case that has kept more than it needs") {
  const Cause dilated = cause(pool(DType::F32, {{"dilations", Ints{2}}}));
  const Cause strided = cause(pool(DType::F16, {{"dilations", Ints{3}}, {"strides", Ints{2}}}));
  CHECK(dilated.explains(strided));
  CHECK_FALSE(strided.explains(dilated));
  CHECK_FALSE(dilated.explains(cause(pool(DType::F32, {{"ceil_mode", 1}}))));
}

TEST_CASE("an optimisation's wrong results differ by shape, and its errors by message") {
  const Blame fusion{{"fusion"}, "fusion"};
  const Graph plain = pool(DType::F32, {});
  const Graph dilated = pool(DType::F32, {{"dilations", Ints{2}}});
  CHECK_FALSE(cause(plain, wrong_value(), fusion).explains(cause(dilated, wrong_value(), fusion)));
  const Outcome error{Verdict::CompileError, "no such node"};
  CHECK(cause(plain, error, fusion).explains(cause(dilated, error, fusion)));
}

TEST_CASE("a failure that needs a kernel bug's trigger follows from that bug") {
  const Graph dilated = pool(DType::F32, {{"dilations", Ints{2}}});
  const Cause folded = cause(dilated, {Verdict::CompileError, "bad shape"}, {{"fold"}, "fold"});
  CHECK(cause(dilated).leads_to(folded));
  CHECK_FALSE(cause(pool(DType::F16, {})).leads_to(folded));
  CHECK_FALSE(cause(pool(DType::F32, {})).leads_to(folded));
}

TEST_CASE("a wrong result explains an error of the same nodes, but not the other way round") {
  const Graph pair = chain_of({"Neg", "Abs"}).graph;
  const Cause error = cause(pair, {Verdict::CompileError, "bad shape"});
  CHECK(cause(pair).explains(error));
  CHECK_FALSE(error.explains(cause(pair)));
  CHECK_FALSE(cause(chain_of({"Abs", "Neg"}).graph).explains(error));
  CHECK_FALSE(cause(pair).explains(cause(pair, {Verdict::MemoryError, "a stray write"})));
  CHECK_FALSE(
      cause(pair).explains(cause(pair, {Verdict::Crash, "the worker was killed by SIGSEGV"})));
}

TEST_CASE("a failure in i32 explains that of the same chain in bytes, but not that of one op") {
  const auto on = [](const std::string& kind, std::set<std::string> traits) {
    traits.insert("Mul on " + kind);
    return Cause{.symptom = "mismatch", .ops = {"Abs", "Mul"}, .traits = std::move(traits)};
  };
  CHECK(on("integers", {"Mul into Abs.0"}).explains(on("bytes", {"Mul into Abs.0"})));
  CHECK_FALSE(on("integers", {}).explains(on("bytes", {})));
}

TEST_CASE("two ops have one cause if each case fails with the other's op") {
  Cause floor = cause(chain_of({"Floor"}).graph);
  Cause ceil = cause(chain_of({"Ceil"}).graph);
  floor.stand_ins.emplace("Floor", "Ceil");
  CHECK_FALSE(floor.explains(ceil));
  CHECK_FALSE(ceil.explains(floor));
  ceil.stand_ins.emplace("Ceil", "Floor");
  CHECK(floor.explains(ceil));
}

TEST_CASE("an op at the end of a chain may differ, but not one in its middle") {
  const Cause chain = cause(chain_of({"Exp", "Neg", "Abs"}).graph);
  CHECK(chain.explains(cause(chain_of({"Sin", "Neg", "Abs"}).graph)));
  CHECK_FALSE(chain.explains(cause(chain_of({"Softmax", "Neg", "Abs"}).graph)));
  CHECK_FALSE(chain.explains(cause(chain_of({"Exp", "Sin", "Abs"}).graph)));
  CHECK_FALSE(chain.explains(cause(chain_of({"Sin", "Abs", "Neg"}).graph)));
}

TEST_CASE("a cause is within a larger graph that has its ops in its order") {
  const Cause pair = cause(chain_of({"Neg", "Abs"}).graph);
  CHECK(pair.is_within(cause(chain_of({"Exp", "Neg", "Abs", "Sin"}).graph)));
  CHECK_FALSE(pair.is_within(cause(chain_of({"Abs", "Neg"}).graph)));
}

TEST_CASE("an id names the verdict and at most three ops") {
  Finding finding{.setup = {"cpu"}, .reduced = chain_of({"Neg", "Exp", "Sin", "Abs"})};
  const std::string id = id_of(finding);
  CHECK(id.starts_with("mismatch-abs-exp-neg-"));
  finding.setup.target = "loops";
  CHECK(id_of(finding) != id);
  CHECK(slug_of(chain_of({})) == "empty");
}

TEST_CASE("replay flags keep a user's text one word") {
  CHECK(setup_flags({"cpu:O2", "div-by-shift", "loops", {"--timeout", "5s"}}) ==
        "--target cpu:O2 --fault div-by-shift --baseline loops --timeout 5s");
  CHECK(setup_flags({"python:my $dir/a.py"}) == "--target 'python:my $dir/a.py'");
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
  CHECK(tally.ops.at("Neg")[static_cast<size_t>(DType::F32)] == 8);
}

}  // namespace
}  // namespace tgauge::testing
