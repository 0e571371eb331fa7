#include "ir/base/error.h"
#include "ir/graph/printer.h"
#include "ir/graph/verifier.h"
#include "ir/onnx/export.h"
#include "ir/onnx/import.h"
#include "tests/support/cases.h"
#include "tests/support/catch.h"

// Models that other programs wrote are tested in tests/python/test_onnx_import.py.

namespace tgauge::testing {
namespace {

Imported through_file(std::string_view bytes, const ImportOptions& options = {}) {
  const ScratchFolder folder;
  write_file(folder.path() / "model.onnx", bytes);
  return import_model(folder.path() / "model.onnx", options);
}

/// Each of these nodes is spelled differently in some opset.
Graph changeable_nodes() {
  return graph_of({tensor(DType::F32, {2, 2}, {1, 2, 3, 4})}, [](const Wires& in) {
    const Wire padded = in[0].then(Op::Pad, {in[0].scalar(5)}, {{"pads", Ints{0, 1, 0, 0}}});
    return padded.then(Op::Clip, {Wire(), padded.scalar(4)})
        .then(Op::Softmax, {}, {{"axis", 1}})
        .then(Op::Unsqueeze, {}, {{"axes", Ints{0}}})
        .slice(2, 1, 3)
        .reduce(Op::ReduceSum, {0})
        .reshape({4});
  });
}

TEST_CASE("export then import gives the same graph, at every opset") {
  const Graph graph = changeable_nodes();
  const ScratchFolder folder;
  for (int opset = std::max(first_opset(graph), 7); opset <= 29; ++opset) {
    INFO(opset);
    const Case test_case{.graph = graph, .opset = opset};
    write_test_folder(test_case, {f32({1, 2, 3, 4})}, folder.path());
    const Imported imported = import_test_folder(folder.path(), {});
    CHECK(to_string(imported.test_case.graph) == to_string(graph));
    CHECK(imported.test_case.opset == opset);
    CHECK(imported.test_case.recorded == std::vector{f32({1, 2, 3, 4})});
    // The file ends in a checksum.
    CHECK(imported.test_case.onnx_source->starts_with(model_bytes(test_case)));
    CHECK(imported.unbound_inputs.empty());
  }
}

TEST_CASE("export raises the opset only as far as it must") {
  const auto exported_at = [](std::string_view op, std::optional<int> opset) {
    return through_file(model_bytes({.graph = single_op(op, {f32({1})}), .opset = opset}))
        .test_case.opset;
  };
  CHECK(exported_at("Relu", std::nullopt) == 18);
  CHECK(exported_at("Relu", 1) == 7);
  CHECK(exported_at("Round", 9) == 11);
  CHECK(exported_at("Gelu", std::nullopt) == 20);
}

TEST_CASE("outputs that are inputs, constants or repeats get nodes of their own") {
  Builder builder;
  const ValueId x = builder.input(f32({1}), "x");
  const ValueId c = builder.constant(f32({2}), "c");
  const ValueId y = builder.add(Operation(Op::Add), {x, c}, {{"y"}}).front();
  const Case test_case{.graph = std::move(builder).finish({x, c, y, y})};
  CHECK_THAT(to_string(through_file(model_bytes(test_case)).test_case.graph),
             mentions("y: f32[1] = Add(x, c_value)\n"
                      "x_out: f32[1] = Identity(x)\n"
                      "c: f32[1] = Identity(c_value)\n"
                      "y_out: f32[1] = Identity(y)\n"
                      "return x_out, c, y, y_out\n"));
}

TEST_CASE("inputs without values hold zeros and are listed") {
  const std::string bytes = model_bytes({.graph = single_op("Sub", {f32({1}), f32({2})})});
  const Imported imported = through_file(bytes, {.inputs = {{"arr_1", f32({7})}}});
  CHECK(imported.test_case.graph.input_data() == std::vector{f32({0}), f32({7})});
  CHECK(imported.unbound_inputs == ValueIds{imported.test_case.graph.inputs()[0]});
}

TEST_CASE("an export leaves no tensor of an earlier one behind") {
  const ScratchFolder folder;
  const fs::path data = folder.path() / "test_data_set_0";
  write_test_folder({.graph = single_op("Add", {f32({1}), f32({2})})}, {f32({3})}, folder.path());
  write_file(data / "input_notes.txt", "the user's");
  write_test_folder({.graph = single_op("Neg", {f32({5})})}, {}, folder.path());
  CHECK(read_tensor_file(data / "input_0.pb").data == f32({5}));
  CHECK_FALSE(fs::exists(data / "input_1.pb"));
  CHECK_FALSE(fs::exists(data / "output_0.pb"));
  CHECK(fs::exists(data / "input_notes.txt"));
}

TEST_CASE("a model cut anywhere is rejected, and a damaged one never breaks an invariant") {
  const std::string bytes = model_bytes({.graph = changeable_nodes()});
  for (size_t at = 0; at < bytes.size(); ++at) {
    INFO(at);
    CHECK_THROWS_AS(through_file(bytes.substr(0, at)), InputError);
    for (const unsigned flip : {0x01U, 0x08U, 0x80U}) {
      std::string damaged = bytes;
      damaged[at] = static_cast<char>(static_cast<unsigned char>(damaged[at]) ^ flip);
      try {
        verify(through_file(damaged).test_case.graph);
      } catch (const std::runtime_error& refusal) {
        CHECK_FALSE(std::string_view(refusal.what()).empty());
      }
    }
  }
}

}  // namespace
}  // namespace tgauge::testing
