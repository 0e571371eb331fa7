#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ir/base/files.h"
#include "ir/case/case.h"
#include "ir/case/verdict.h"

namespace tgauge {

/// Why a target gave no answer: it crashed, timed out, failed to compile, misused memory, or
/// doesn't support the case.
struct RunFailure {
  Verdict verdict;
  std::string message;
};

/// A tensor for each output of the graph, or a failure.
using RunResult = std::variant<std::vector<Tensor>, RunFailure>;

/// The names of optimisers, passes or rules of a compiler.
using Parts = std::vector<std::string>;

/// A stage of a compiler, and the optional parts that take a program that far.
struct StageParts {
  std::string stage;
  Parts parts;
};

/// Text files, by name.
using Files = std::map<std::string, std::string>;

/// What holds a process and its children together, beside a timeout and a memory limit.
struct Confinement {
  /// For one case.
  std::chrono::milliseconds cpu_time;
  /// Threads count too.
  int64_t processes;
  /// For what it prints on one case, and for any one file.
  int64_t output_bytes;
  /// All of its environment, as NAME=VALUE.
  std::vector<std::string> environment;
};

/// A compiler under test. One object serves one thread.
class Target {
 public:
  Target() = default;
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  virtual ~Target() = default;

  /// Compiles the case and runs it on its inputs. The built-in pipeline takes only the freedoms
  /// that `contract` grants.
  virtual RunResult run(const Case& subject, const Contract& contract) = 0;

  /// Compiles the case for `run_compiled`, and gives no tensors. Nothing, if the compiler can't
  /// do that apart from running.
  virtual std::optional<RunResult> compile(const Case& /*subject*/, const Contract& /*contract*/) {
    return std::nullopt;
  }
  /// Like `run`, for the case that was compiled last, on these inputs.
  virtual RunResult run_compiled(const Case& subject, const Contract& contract) {
    return run(subject, contract);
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
  virtual bool supports(const Case& subject);

  /// Where we translate the graph for a compiler: the same translation, run without the compiler's
  /// optimisations. If that fails too, the slip may be ours, and is no finding.
  virtual std::optional<RunResult> run_control(const Case& /*subject*/) { return std::nullopt; }

  /// Adds this compiler's own choices to the schedule of a generated case.
  virtual void draw_schedule(Schedule& /*schedule*/, uint64_t /*seed*/) const {}

  /// The processor whose schedule steps it reads, if it reads any.
  virtual std::optional<Processor> takes_steps() const { return std::nullopt; }
  /// What it decided in its last run.
  virtual Decisions decisions() const { return {}; }
  /// The seconds that each of several runs of the compiled case takes, as one tensor. Nothing, if
  /// it can't time them.
  virtual std::optional<RunResult> time(const Case& /*subject*/, const Contract& /*contract*/) {
    return std::nullopt;
  }

  /// False for a target that can only answer for the very case that it is given.
  virtual bool compiles() const { return true; }
  /// Whether the compiler reads ONNX itself, and so can run ops that we lack.
  virtual bool reads_onnx() const { return false; }

  /// What can be switched off when this case is compiled, in the order in which it runs.
  virtual Parts optional_parts(const Case& /*subject*/) const { return {}; }
  /// Like `run`, with just these optional parts.
  virtual RunResult run_only(const Case& subject, const Contract& contract, const Parts& /*kept*/) {
    return run(subject, contract);
  }
  /// Those after which it can stop and run the program, in the order in which to suspect them.
  virtual std::vector<StageParts> stages() const { return {}; }
  /// What to blame for a failure that needs these optional parts. Empty if the target can't tell.
  virtual std::string culprit(const Parts& /*needed*/) const { return {}; }

  /// Files that show a failure without Tensorgauge. The one to run is "repro.py".
  virtual Files reproducer(const Case& /*subject*/, const Outcome& /*outcome*/) const { return {}; }

  /// Shortens the time limit of later runs, or with nothing restores it.
  void hurry(std::optional<std::chrono::milliseconds> limit) { haste_ = limit; }

 protected:
  std::chrono::milliseconds time_limit(std::chrono::milliseconds usual) const {
    return std::min(usual, haste_.value_or(usual));
  }

 private:
  std::optional<std::chrono::milliseconds> haste_;
};

struct TargetOptions {
  /// As the user gives it: "cpu", "cpu:O2", "loops", ...
  std::string name;
  /// A planted fault of the built-in pipeline, or empty.
  std::string fault;
  /// For one case, compilation included.
  std::chrono::milliseconds timeout = std::chrono::seconds(60);
  int64_t memory_bytes = int64_t{8} << 30;
  /// The `tgauge` program, which serves as the worker process.
  fs::path worker_program = "/proc/self/exe";
  /// Without it, workers inherit the environment.
  std::optional<Confinement> confinement;

  /// What follows the first colon of the name, if anything does.
  std::string argument() const {
    const size_t colon = name.find(':');
    return colon == std::string::npos ? "" : name.substr(colon + 1);
  }
};

/// Rejects an unknown target or fault, and a fault on a target that has none.
std::unique_ptr<Target> make_target(const TargetOptions& options);

struct TargetInfo {
  std::string_view name;
  std::string_view summary;
};

std::vector<TargetInfo> list_targets();

}  // namespace tgauge
