#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/case/contract.h"
#include "ir/case/schedule.h"
#include "ir/graph/graph.h"

namespace tgauge {

/// Where a generated case came from.
struct Origin {
  uint64_t seed = 0;
  uint64_t index = 0;
  std::string version;
  std::string target;

  bool operator==(const Origin&) const = default;
};

/// The data of one execution of a program.
struct Run {
  /// In the order of the graph's inputs, and of their types.
  std::vector<Tensor> inputs;
  /// What some compiler answered, one tensor an output. The `recorded` target replays these.
  std::optional<std::vector<Tensor>> recorded;
};

/// What a trace takes for granted, though rounding or ONNX's text may leave it open.
struct Assumptions {
  /// Its outputs are the conditions and lengths in question.
  Graph graph;
  /// For each output of the trace, the positions of those on which it rests.
  std::vector<std::vector<size_t>> by_output;
};

struct TorchProgram;

/// A program, its runs, and all else that it takes to replay it.
struct Case {
  /// The program, with the inputs of the first run.
  Graph graph;
  Schedule schedule;
  std::optional<Contract> contract;
  std::optional<int> opset;
  /// The recorded answer of the first run.
  std::optional<std::vector<Tensor>> recorded;
  std::optional<Origin> origin;
  /// The user's own JSON, as text, or empty.
  std::string metadata;
  /// The serialised model, for a case that was read from ONNX and hasn't changed since.
  std::shared_ptr<const std::string> onnx_source;
  /// The graph is only what `onnx_source` comes to on these inputs, with its sizes, branches and
  /// trips. So the model is the program, and a case file holds that.
  bool is_traced = false;
  /// What the compiled model is run on before the graph's inputs. The shapes may differ.
  std::vector<Run> earlier_runs;
  std::shared_ptr<const Assumptions> assumptions;
  /// The program is compiled once, and these follow the first run in order.
  std::vector<Run> later_runs;
  /// The graph is only what all the calls of this program come to, so a compiler gets this.
  std::shared_ptr<const TorchProgram> torch;

  size_t run_count() const { return 1 + later_runs.size(); }
  Run first_run() const { return {graph.input_data(), recorded}; }
  /// The earlier runs, and then the graph's own.
  std::vector<Run> runs_so_far() const;
  /// Runs are numbered from 0.
  Run run(size_t number) const { return number == 0 ? first_run() : later_runs[number - 1]; }
  /// The same program with `only` as its one run.
  Case with_run(const Run& only) const;

  /// This case with another program, less what only held for the old one.
  Case with_graph(Graph changed) const;
};

std::string_view product_version();

}  // namespace tgauge
