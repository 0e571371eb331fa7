#pragma once

#include <onnx/onnx_pb.h>

#include <map>

#include "fuzz/generator/choices.h"
#include "ir/case/case.h"
#include "ir/onnx/proto/nodes.h"

namespace tgauge::models {

/// A model under construction.
class Sketch {
 public:
  struct Input {
    Tensor data;
    /// For a setting such as a condition: what it may be in other runs.
    std::vector<Tensor> choices;
    /// For each axis: the number of its symbolic dim, or -1.
    Ints labels;
  };

  Sketch(const Case& plain, Choices& choices);

  onnx::GraphProto& graph() { return *model.mutable_graph(); }
  std::string fresh_name() { return "m" + std::to_string(names_++); }
  /// A constant, or an input that has each of these values in some run.
  std::string setting(const std::vector<Tensor>& values);
  std::string constant(const Tensor& value);
  void add_input(const std::string& name, Input input);

  Choices& choose;
  onnx::ModelProto model;
  std::vector<Input> inputs;
  /// Of the nodes' results, in the first run.
  std::map<std::string, TensorType> types;
  /// Some dims will be symbolic.
  bool is_open = false;

 private:
  int names_ = 0;
};

/// Nodes for a graph, a subgraph or a function.
class Block {
 public:
  explicit Block(Sketch& sketch) : sketch_(sketch) {}

  /// Adds a node with one result, and gives that result's name.
  std::string add(std::string_view op, const proto::Strings& inputs, const Attrs& attrs = {});
  std::string add(onnx::NodeProto node);
  std::string integers(const Ints& values) { return sketch_.constant(Tensor::from_ints(values)); }
  std::string integer(int64_t value) {
    return sketch_.constant(Tensor::from_ints({value}).reshaped({}));
  }

  proto::Nodes nodes;

 private:
  Sketch& sketch_;
};

/// A node's result, in whose place a feature puts another value of the same type.
struct Site {
  std::string name;
  TensorType type;
  onnx::NodeProto maker;
};

/// A feature adds its nodes to the block, and gives the value that takes the site's place.
using Feature = std::string (*)(Sketch&, Block&, const Site&);

// control.cpp
std::string add_branch(Sketch& sketch, Block& block, const Site& site);
std::string add_loop(Sketch& sketch, Block& block, const Site& site);
std::string add_scan(Sketch& sketch, Block& block, const Site& site);
std::string add_function(Sketch& sketch, Block& block, const Site& site);

// shapes.cpp
std::string add_shape_arithmetic(Sketch& sketch, Block& block, const Site& site);
std::string add_computed_length(Sketch& sketch, Block& block, const Site& site);
std::string add_sequence(Sketch& sketch, Block& block, const Site& site);
/// Makes some of the inputs' dims symbolic, and gives each one's size in the first run.
Ints label_dims(Sketch& sketch);

}  // namespace tgauge::models
