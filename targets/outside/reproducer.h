#pragma once

#include <chrono>
#include <string>

#include "ir/case/case.h"
#include "ir/case/verdict.h"
#include "ir/json/document.h"

/// A Python script that shows one failure, and needs only numpy and the compiler.
namespace tgauge {

/// How the script calls a compiler.
struct Harness {
  /// Python source that comes first.
  std::string source;
  /// A Python expression for a function like an adapter's `compile`. It may use `CASE`.
  std::string compiler;
  /// What that function is given.
  std::string model;
  std::chrono::milliseconds timeout;
};

std::string reproducer_script(const Harness& harness, const Case& test_case,
                              const Outcome& outcome);

/// What a script checks: the outputs' types, and the wrong element if there is one.
Json failure_json(const Graph& graph, const Outcome& outcome);

/// One of our files under python/, with the modules of ours that it imports written into it.
std::string standalone_source(std::string_view path);

std::string python_literal(const std::string& text);

}  // namespace tgauge
