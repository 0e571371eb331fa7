#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/case/case.h"
#include "targets/results.h"

namespace tgauge {

/// The short way for another project to describe its C++ compiler: only `run` and
/// `default_contract` are needed. One object serves one thread.
class Target {
 public:
  Target() = default;
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  virtual ~Target() = default;

  /// Compiles the case and runs it on its inputs. The answer is judged by `contract`.
  virtual RunResult run(const Case& test_case, const Contract& contract) = 0;

  /// Compiles the case for `run_compiled`, and gives no tensors. Returns `nullopt` if the compiler
  /// has no separate compile step.
  virtual std::optional<RunResult> compile(const Case& /*test_case*/,
                                           const Contract& /*contract*/) {
    return std::nullopt;
  }
  /// Like `run`, for the case that was compiled last, on these inputs.
  virtual RunResult run_compiled(const Case& test_case, const Contract& contract) {
    return run(test_case, contract);
  }

  /// What a case is judged by when neither it nor the user names a contract.
  virtual const Contract& default_contract() const = 0;

  /// The compiler's version, as it reports it. Empty if it doesn't.
  virtual std::string version() const { return std::string(product_version()); }

  /// Changes when our own way of calling the compiler does.
  virtual std::string revision() const { return {}; }

  /// Whether what the compiler supports must be learned by asking `supports`.
  virtual bool has_gaps() const { return false; }
  /// Whether the compiler takes this case, found out as cheaply as it allows.
  virtual bool supports(const Case& test_case);

  /// Where we translate the graph for a compiler: the same translation, run without the compiler's
  /// optimisations. If that fails too, the slip may be ours, and is no finding.
  virtual std::optional<RunResult> run_control(const Case& /*test_case*/) { return std::nullopt; }

  /// Adds this compiler's own choices to the schedule of a generated case.
  virtual void draw_schedule(Schedule& /*schedule*/, uint64_t /*seed*/) const {}

  /// The processor whose schedule steps it reads, if it reads any.
  virtual std::optional<Processor> takes_steps() const { return std::nullopt; }
  /// What it decided in its last run.
  virtual Decisions decisions() const { return {}; }
  /// The seconds that each of several runs of the compiled case takes, as one tensor. Returns
  /// `nullopt` if the compiler can't time them.
  virtual std::optional<RunResult> time(const Case& /*test_case*/, const Contract& /*contract*/) {
    return std::nullopt;
  }

  /// False for a target that can only answer for the very case that it is given.
  virtual bool compiles() const { return true; }
  /// Whether the compiler reads ONNX itself, and so can run ops that we lack.
  virtual bool reads_onnx() const { return false; }

  /// What can be switched off when this case is compiled, in the order in which it runs.
  virtual Parts optional_parts(const Case& /*test_case*/) const { return {}; }
  /// Like `run`, with just these optional parts.
  virtual RunResult run_only(const Case& test_case, const Contract& contract,
                             const Parts& /*kept*/) {
    return run(test_case, contract);
  }
  /// Those after which it can stop and run the program, in the order in which to suspect them.
  virtual std::vector<StageParts> stages() const { return {}; }
  /// What to blame for a failure that needs these optional parts. Empty if the target can't tell.
  virtual std::string culprit(const Parts& /*needed*/) const { return {}; }

  /// Files that show a failure without Tensorgauge. The one to run is "repro.py".
  virtual Files reproducer(const Case& /*test_case*/, const Outcome& /*outcome*/) const {
    return {};
  }
};

/// A compiler that another project links into a program together with Tensorgauge.
struct LinkedTarget {
  /// What `--target` calls it.
  std::string name;
  /// Its line in `list targets`.
  std::string summary;
  /// `argument` is what follows the colon of `--target NAME:ARGUMENT`. Throw to refuse it.
  /// Each job makes two objects: one in a worker process, where all that compiles or runs a case is
  /// called, and one in the main process, which only answers the const members.
  std::function<std::unique_ptr<Target>(const std::string& argument)> make;
};

}  // namespace tgauge
