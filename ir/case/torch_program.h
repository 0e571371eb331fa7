#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "ir/case/case.h"

namespace tgauge {

/// A Python file with `Model`, and the calls that it makes of it. docs/pytorch.md has the form.
struct TorchProgram {
  /// Empty until a user's file has been read.
  std::string source;
  /// The user's file, which may import or open others beside it. Empty for a program of ours.
  std::string path;
  /// The file of tensors that the source loads, or empty.
  std::string values;

  /// The PyTorch functions that it calls, and what else it has, such as "several calls".
  std::set<std::string> ops;
  std::set<std::string> traits;
  /// Of the call that has the most.
  int64_t op_count = 0;

  // A case file holds nothing below, and no graph. A worker's reading fills those in.
  size_t calls = 0;
  /// For each output of the graph, the call that gives it.
  std::vector<size_t> output_calls;
  /// For the worker: the outputs' names, and the rest of a right answer, such as what shares
  /// memory.
  std::string expected;
};

/// One of the smaller programs that the reducer may try.
struct ProgramVariant {
  Case test_case;
  /// Among all the variants of the larger program.
  int64_t position = 0;
  /// It has only plainer sizes or values, and the same statements. Those variants come last.
  bool is_polish = false;
};

/// Whether the case has a PyTorch program, but not yet the graph that judges it.
inline bool is_unread(const Case& test_case) {
  return test_case.torch != nullptr && test_case.torch->expected.empty();
}

}  // namespace tgauge
