#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ir/base/files.h"
#include "ir/case/case.h"
#include "ir/onnx/npz.h"

/// Reads ONNX models. What we lack is an `UnsupportedError`, and a malformed model an `InputError`.
namespace tgauge {

/// Gives a graph's outputs on its inputs' data. Import computes shape arithmetic with it, and takes
/// a `std::runtime_error` to mean that the graph is undefined on that data.
using Evaluator = std::function<std::vector<Tensor>(const Graph&)>;

/// Runs a serialised model on a compiler, and gives its `outputs` outputs. Throws
/// `UnsupportedError` if it can't.
using Observer = std::function<std::vector<Tensor>(
    const std::string& model, const std::vector<NamedTensor>& inputs, int outputs)>;

inline constexpr size_t kGuessedRuns = 3;

struct ImportOptions {
  Evaluator evaluate;
  /// Whether rounding may change the output of a graph that computes a condition.
  std::function<bool(const Graph&)> may_tip;
  /// Tells guessed sizes that fit the model from those at which an index is out of range.
  std::function<bool(const Graph&)> is_defined;
  /// With this, a node that we can't read becomes an opaque one.
  Observer observe;
  /// Values for an input that has none, where `observe` needs them, or where they decide which path
  /// the model takes.
  std::function<Tensor(const TensorType&, std::string_view name, bool decides_path)> fill;
  /// These match the model's inputs by name, or by position if called arr_0, arr_1...
  std::vector<NamedTensor> inputs;
  /// An input's shape by its name, or a symbolic dim's one number by its name.
  std::map<std::string, Shape> shapes;
  /// A `test_data_set_N` folder, or empty. `inputs` override its own.
  fs::path data_set;
  bool reads_stored_outputs = true;
  /// No input is frozen into the model, so that one executable can serve other runs.
  bool keeps_inputs = false;
  /// Which of `kGuessedRuns` gives the sizes of the symbolic dims that nobody sized.
  size_t guessed_run = 0;
};

struct Imported {
  /// Its `onnx_source` takes just the case's inputs, and needs no other file.
  Case test_case;
  /// The inputs for which no values were supplied. They hold zeros.
  ValueIds unbound_inputs;
  /// Why a compiler may refuse the model although we can read it. Empty if we know no reason.
  std::string flaw;
  /// The positions of the outputs that depend on an opaque node, if only through a shape.
  std::vector<size_t> trusted_outputs;
  /// Those that depend on a random op, whose numbers import has fixed.
  std::vector<size_t> random_outputs;
};

Imported import_model(const fs::path& model, const ImportOptions& options);
/// The same for a serialised model that needs no other file.
Imported import_bytes(std::string model, const ImportOptions& options);

/// Whether the model's inputs have a symbolic dim that `shapes` doesn't size.
bool has_open_dims(const fs::path& model, const std::map<std::string, Shape>& shapes);

/// Whether the model's inputs can take the tensors of a `test_data_set_N` folder.
bool takes_data_set(const fs::path& model, const fs::path& data_set);

/// Reads `model.onnx` with the folder's data set. Rejects a folder that has several.
Imported import_test_folder(const fs::path& folder, ImportOptions options);

/// Reads a serialised TensorProto, such as `output_0.pb`.
NamedTensor read_tensor_file(const fs::path& path);

}  // namespace tgauge
