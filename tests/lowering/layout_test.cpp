#include "tests/lowering/support.h"

namespace tgauge::testing {
namespace {

using enum StepKind;

Graph with_table() {
  return graph_of({ones({2, 3})},
                  [](In x) { return x[0] + x[0].numbers({2, 3}, {1, 2, 3, 4, 5, 6}); });
}

std::vector<double> stored_table(const loops::Program& program) {
  return std::ranges::find(program.storages, "c0", &loops::Storage::name)->data->reals();
}

TEST_CASE("a printed tensor respects its layout") {
  const Lowered permuted = lowered(with_table(), {{.kind = Layout, .at = "c0", .sizes = {1, 0}}});
  CHECK(stored_table(permuted.program) == Reals{1, 4, 2, 5, 3, 6});
  CHECK_THAT(permuted.text, mentions("const c0: f32[2,3] strides [1, 2] = [1, 2, 3, 4, 5, 6]"));

  const Lowered padded = lowered(with_table(), {{.kind = PadRows, .at = "c0", .sizes = {4}}});
  CHECK(stored_table(padded.program) == Reals{1, 2, 3, 0, 4, 5, 6, 0});
  CHECK_THAT(padded.text, mentions("const c0: f32[2,3] strides [4, 1] = [1, 2, 3, 4, 5, 6]"));
}

TEST_CASE("movement is a view") {
  const Graph graph = graph_of({ones({4, 1, 6})}, [](In x) {
    const Attrs backwards{
        {"axes", Ints{2}}, {"starts", Ints{4}}, {"ends", Ints{0}}, {"steps", Ints{-2}}};
    return -x[0].then(Op::Slice, {}, backwards).expand({4, 3, 2}).transpose({2, 1, 0});
  });
  const Lowered views = lowered(graph, {});
  CHECK(views.program.kernels.size() == 1);
  CHECK_THAT(views.text, mentions("view v2: f32[2,3,4] strides [-2, 0, 6] from 4 of x0"));
  CHECK(lowered(graph, {}, "cpu", Stage::Loops).program.kernels.size() == 4);
}

TEST_CASE("a reshape copies only where no strides can express it") {
  const auto kernels = [](const Shape& shape) {
    const Graph graph =
        graph_of({ones({4, 6})}, [&](In x) { return -x[0].transpose({1, 0}).reshape(shape); });
    return lowered(graph, {}).program.kernels.size();
  };
  CHECK(kernels({2, 3, 1, 4}) == 1);
  CHECK(kernels({6, 2, 2}) == 1);
  CHECK(kernels({24}) == 2);
  CHECK(kernels({2, 12}) == 2);
}

TEST_CASE("inputs and outputs stay dense under any layout") {
  const Lowered last =
      lowered(single_op("Neg", {ones({1, 2, 3, 5})}), {{ChannelsLast, "x0"}, {ChannelsLast, "v0"}});
  CHECK_THAT(last.text, mentions("alloc x0.packed: f32[1,2,3,5] strides [30, 1, 10, 2]"));
  CHECK_THAT(last.text, mentions("return v0.dense"));
}

TEST_CASE("a layout that doesn't fit is refused") {
  CHECK_THAT(lowered(with_table(), {{ChannelsLast, "x0"}}).refusal, mentions("no axes after"));
  CHECK_THAT(lowered(with_table(), {{.kind = Layout, .at = "x0", .sizes = {0, 0}}}).refusal,
             mentions("each of 2 axes once"));
  CHECK_THAT(lowered(with_table(), {{ChannelsLast, "nothing"}}).refusal, mentions("no such value"));
}

}  // namespace
}  // namespace tgauge::testing
