#pragma once

#include <span>

#include "ir/case/torch_program.h"
#include "targets/compiler.h"
#include "targets/worker/worker.h"

/// PyTorch programs are Python, so a worker reads, writes, shrinks and runs them for us.
/// python/tgauge_torch/ is the other end.
namespace tgauge {

/// All that a generated program depends on.
struct ProgramDraw {
  uint64_t seed = 0;
  uint64_t index = 0;
  /// A program that the reference can't judge is drawn again.
  int attempt = 0;
  /// Drawn unless they are set.
  std::optional<int64_t> statements;
  std::string_view mode;
};

/// Every case that these return has its graph.
class TorchPrograms {
 public:
  explicit TorchPrograms(Worker& worker) : worker_(worker) {}

  /// Runs the program eagerly, and traces it. Rejects one that fails or is undefined.
  Case read(const Case& unread) const;
  /// The graph as a program.
  Case translate(const Case& graph_case) const;
  /// Gives `nullopt` for a draw that came to no legal program.
  std::vector<std::optional<Case>> generate(std::span<const ProgramDraw> draws) const;
  /// The first legal one of the program's smaller variants, from `position` on.
  std::optional<ProgramVariant> smaller(const Case& test_case, int64_t position) const;

  /// Makes all the program's calls, in a process that has compiled no other program.
  RunResult run(const Case& test_case, const CompileOptions& options) const;
  /// Far quicker than one by one, but the programs share a process. So only a pass counts, and any
  /// other case needs a run of its own.
  std::vector<RunResult> run_together(std::span<const Case> cases) const;

  Files reproducer(const Case& test_case, const Outcome& outcome) const;

 private:
  /// Waits `rounds` times as long as for one case.
  Message ask(const Message& request, int64_t rounds = 1) const;

  Worker& worker_;
};

/// Throws `UnsupportedError`, with the remedy, for a compiler that takes no PyTorch programs.
TorchPrograms& torch_programs_of(Compiler& compiler);

/// The case with its graph. Only a PyTorch program can lack that.
Case as_read(Case test_case, Compiler& compiler);
/// Starts the target that only reads and runs eagerly, for a command that has none.
std::unique_ptr<Compiler> start_torch_reader();

}  // namespace tgauge
