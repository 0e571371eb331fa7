#pragma once

#include <string>
#include <vector>

#include "ir/case/case.h"
#include "reference/reference.h"
#include "targets/worker/message.h"

namespace tgauge::judge {

/// A case as the compilers get it: under the organiser's contract, and with nothing of its author's
/// but the program, its inputs and its schedule.
struct Admitted {
  /// The same for cases that differ only in names, dead nodes, schedule and file format.
  std::string identity;
  /// A digest of all that a compiler is given, in all the runs. The journal's keys are made of it.
  std::string key;
  /// Says what was ignored of the submitted case. Empty if nothing was.
  std::string note;
  /// No stored answer is right on the fresh inputs, so their runs say something of speed.
  bool can_be_timed = false;
  /// Its first run has the submitted inputs, and the later runs have fresh ones.
  Case test_case;
  /// The legal answers of each run.
  std::vector<Expectations> expected;

  /// The case with just one of its runs, which is how a `Checker` takes it.
  Case with_only_run(size_t number) const { return test_case.with_run(test_case.run(number)); }
};

/// Returns how many output elements are decided, and how many there are.
std::pair<int64_t, int64_t> count_decided(const Expectations& expected);

/// The referee's reply. Enclosures travel as raw bytes, since both ends are the same program.
Message encode_admitted(const Admitted& admitted);
Admitted decode_admitted(const Message& reply);

}  // namespace tgauge::judge
