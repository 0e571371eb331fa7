#pragma once

#include <functional>
#include <optional>

#include "ir/case/case.h"
#include "ir/case/profile.h"
#include "ir/case/torch_program.h"
#include "reference/reference.h"

namespace tgauge {

/// What trying one candidate showed.
struct Trial {
  bool fails = false;
  /// The output that was wrong, if the failure is in one.
  std::optional<size_t> wrong_output;
};

/// Is only ever asked about legal, well-defined cases. It gets their fast enclosures, or null where
/// those would be costly. Calls with different jobs may be made at once.
using FailureTest = std::function<Trial(const Case&, const Expectations*, int job)>;

/// How far an op may be replaced by a plainer one. That shows which ops are mere bystanders, but
/// is only safe where the test can tell one cause from another.
enum class Swaps : uint8_t { None, Bystanders, Any };

struct ReduceOptions {
  FailureTest test;
  /// The one under which cases must be well-defined.
  Contract contract;
  Profile profile;
  /// Of the first case.
  std::optional<size_t> wrong_output;
  Swaps swaps = Swaps::None;
  /// Only take nodes and outputs away.
  bool nodes_only = false;
  /// Cut the case's own ONNX model along with its graph, and give the test no enclosures for a cut.
  bool cuts_model = false;
  /// Try constants as inputs, which takes constant folding out of a failure that doesn't need it.
  bool frees_constants = false;
  /// The first case is only known to be well-defined node by node.
  bool is_too_wide = false;
  int jobs = 1;
  /// Once this says so, the best case so far is returned.
  std::function<bool()> cancelled;
  /// Sees each smaller case that still fails.
  std::function<void(const Case&)> on_progress;
  /// For a PyTorch program: its first smaller variant from a position on.
  std::function<std::optional<ProgramVariant>(const Case&, int64_t)> smaller_program;
};

struct Reduction {
  Case best;
  /// The calls of the test.
  int64_t checks = 0;
};

/// Shrinks a failing case until no step makes it smaller.
Reduction reduce(Case failing, const ReduceOptions& options);

/// The graph with the results of some nodes as inputs, on the reference's values.
Graph without_nodes(const Graph& graph, const Contract& contract,
                    const std::function<bool(const Node&)>& is_cut);

}  // namespace tgauge
