#pragma once

#include <string_view>

#include "targets/compiler.h"
#include "targets/options.h"
#include "targets/worker/requests.h"

/// Compilers that an adapter calls in a long-lived Python process.
namespace tgauge {

/// One of our own adapters. Its target's name may go on with ":OPTIONS", which the adapter reads.
struct Adapter {
  /// Under python/adapters/.
  std::string_view file;
  std::string_view contract;
  ProgramFormat format = ProgramFormat::Onnx;
  /// The compiler keeps something of every program, such as its machine code, until it exits.
  bool leaks = true;
  /// A shorter file to make reproducers from, if there is one.
  std::string_view standalone_file;
  /// What to blame for a failure that needs none of the compiler's optional parts.
  std::string_view culprit_without_parts;
};

std::unique_ptr<Compiler> start_adapter(const Adapter& adapter, const TargetOptions& options);

/// For "python:FILE.py".
std::unique_ptr<Compiler> start_users_adapter(const TargetOptions& options);

}  // namespace tgauge
