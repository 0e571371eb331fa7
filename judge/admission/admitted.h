#pragma once

#include <string>
#include <vector>

#include "ir/case/case.h"
#include "reference/reference.h"
#include "targets/worker/frame.h"

namespace tgauge::judge {

/// A case on one set of inputs, and the answers that are legal there.
struct InputSet {
  Case subject;
  Expectations expected;
};

/// A case as the compilers get it: under the organiser's contract, and with nothing of its author's
/// but the program, its inputs and its schedule.
struct Admitted {
  /// As `contest::Entry` has it.
  std::string identity;
  /// Of all that a compiler is given, on all the inputs.
  std::string key;
  /// What was ignored of it, or empty.
  std::string note;
  /// No stored answer is right on the fresh inputs, so their runs say something of speed.
  bool can_be_timed = false;
  /// The submitted inputs, and then the fresh ones.
  std::vector<InputSet> sets;
};

/// Of all the outputs: the decided elements, and all.
std::pair<int64_t, int64_t> count_decided(const Expectations& expected);

/// Between a program and a worker that is the same program.
Frame encode_admitted(const Admitted& admitted);
Admitted decode_admitted(const Frame& frame);

}  // namespace tgauge::judge
