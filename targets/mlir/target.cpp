#include "targets/mlir/target.h"

#include <algorithm>
#include <regex>
#include <sstream>

#include "ir/base/error.h"
#include "ir/base/files.h"
#include "targets/mlir/module.h"
#include "targets/mlir/passes.h"
#include "targets/outside/reproducer.h"
#include "targets/run_error.h"
#include "targets/worker/one_shot.h"

namespace tgauge {
namespace {

constexpr std::string_view kOptimiser = "mlir-opt-22";
constexpr std::string_view kRunner = "mlir-runner-22";
/// It prints, copies strided buffers and rounds to bf16.
constexpr std::string_view kRuntime = "lib/libmlir_c_runner_utils.so.22.1";
constexpr std::string_view kUsualPrefix = "/usr/lib/llvm-22";
constexpr std::string_view kRemedy = "run `./dev peers mlir` or `apt-get install mlir-22-tools`";

constexpr size_t kMostComplaintBytes = 1 << 18;
constexpr size_t kQuotedBytes = 1500;

std::string installed(std::string_view tool) {
  std::optional<std::string> path = find_program(std::string(tool));
  if (!path) reject("{} is not on PATH; {}", tool, kRemedy);
  return std::move(*path);
}

/// The first group of the first line that `pattern` is found in.
std::optional<std::string> first_match(const std::string& text, const std::regex& pattern) {
  std::istringstream lines(text);
  std::smatch match;
  for (std::string line; std::getline(lines, line);) {
    line.resize(std::min(line.size(), kQuotedBytes));
    if (std::regex_search(line, match, pattern)) return match[1];
  }
  return std::nullopt;
}

/// The first line tells failures apart, so it holds the diagnostic or the place of the crash.
RunError failure_of(std::string_view tool, const Ending& ending) {
  static const std::regex diagnostic("(?:error|ERROR): (.*)");
  static const std::regex frame(R"( (mlir::[\w:]+))");
  std::string summary = fmt::format("{} {}", tool, ending.description);
  if (ending.timed_out) return {Verdict::Timeout, summary};
  const std::optional<std::string> error = first_match(ending.printed, diagnostic);
  if (error && ending.status) return {Verdict::CompileError, fmt::format("{}: {}", tool, *error)};
  if (error) {
    summary += ": " + *error;
  } else if (const std::optional<std::string> place = first_match(ending.printed, frame)) {
    summary += " in " + *place;
  }
  if (!ending.printed.empty()) summary += "\n" + ending.printed.substr(0, kQuotedBytes);
  return {Verdict::Crash, summary};
}

std::optional<mlir::Passes> fixed_passes(const TargetOptions& options) {
  if (options.argument().empty()) return std::nullopt;
  mlir::Passes passes;
  std::istringstream list(options.argument() == "none" ? "" : options.argument());
  for (std::string pass; std::getline(list, pass, ',');) passes.push_back(pass);
  at_place("--target", [&] { return mlir::pipeline_text(passes); });
  return passes;
}

class Mlir final : public OneStepCompiler {
 public:
  explicit Mlir(const TargetOptions& options)
      : options_(options),
        fixed_(fixed_passes(options)),
        optimiser_(installed(kOptimiser)),
        runner_(installed(kRunner)),
        runtime_(fs::canonical(runner_).parent_path().parent_path() / kRuntime) {
    require(fs::exists(runtime_), "{} is missing; {}", in_quotes(runtime_.string()), kRemedy);
    const Ending ending =
        run_to_end({{optimiser_, "--version"}, options.memory_bytes}, {kTimeToStart});
    require(ending.status == 0, "{} {}; check the memory limit, or {}\n{}", kOptimiser,
            ending.description, kRemedy, ending.printed);
    const auto built = [](const fs::path& file) {
      return fs::last_write_time(file).time_since_epoch().count();
    };
    declare(
        {.default_contract = contract_named("mlir"),
         .version = first_match(ending.printed, std::regex(R"(LLVM version (\S+))")).value_or(""),
         .revision = fmt::format("{} {} {}", built(optimiser_), built(runner_), built(runtime_)),
         .has_gaps = true});
  }

  RunOutput run_once(const Case& test_case, const CompileOptions& options) override {
    return {run_with(options.only != nullptr ? *options.only : optional_parts(test_case),
                     test_case.graph, options)};
  }

  Parts optional_parts(const Case& test_case) const override {
    return fixed_.value_or(test_case.schedule.passes);
  }

  std::string culprit(const Parts& needed) const override {
    Names names;
    for (const std::string_view pass : needed) {
      const std::string_view name = pass.substr(0, pass.find_first_of("{@"));
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
    return names.empty() ? "lowering" : join(names, " + ");
  }

  Files reproducer(const Case& test_case, const Outcome& outcome) const override {
    Case fixed = test_case;
    fixed.schedule.passes = optional_parts(test_case);
    const std::string commands =
        fmt::format(R"([["{}", {}], ["{}", "--O0", "--entry-point-result=void", {}]])", kOptimiser,
                    python_literal("--pass-pipeline=" + mlir::pipeline_text(fixed.schedule.passes)),
                    kRunner, python_literal("--shared-libs=" + runtime_.string()));
    const Harness harness{standalone_source("harnesses/mlir.py"),
                          fmt::format(R"(through({}, CASE["outputs"]))", commands),
                          mlir::module_text(test_case.graph), options_.timeout};
    return {{"repro.mlir", mlir_reproducer(fixed)},
            {"repro.py", reproducer_script(harness, test_case, outcome)}};
  }

  /// With "mlir:none", the user asks about the lowering itself.
  std::optional<RunResult> run_control(const Case& test_case,
                                       const CompileOptions& options) override {
    if (fixed_ && fixed_->empty()) return std::nullopt;
    return run_with({}, test_case.graph, options);
  }

  bool supports(const Case& test_case) override {
    try {
      return !mlir::module_text(test_case.graph).empty();
    } catch (const UnsupportedError&) {
      return false;
    }
  }

  void draw_schedule(Schedule& schedule, uint64_t seed) const override {
    schedule = {.passes = fixed_ ? *fixed_ : mlir::draw_passes(seed)};
  }

 private:
  static constexpr std::chrono::seconds kTimeToStart{120};

  RunResult run_with(const mlir::Passes& passes, const Graph& graph,
                     const CompileOptions& options) const {
    const std::string pipeline =
        at_place("schedule.passes", [&] { return mlir::pipeline_text(passes); });
    const fs::path source = folder_.path() / "case.mlir";
    const fs::path lowered = folder_.path() / "lowered.mlirbc";
    try {
      write_file(source, mlir::module_text(graph));
      const TimeLimit limit{options.at_most(options_.timeout)};
      call(kOptimiser,
           {optimiser_, source, "--pass-pipeline=" + pipeline, "--mlir-disable-threading",
            "--mlir-print-op-on-diagnostic=false", "--emit-bytecode", "-o", lowered},
           0, limit);
      const std::string printed = call(kRunner,
                                       {runner_, lowered, "--O0", "--entry-point-result=void",
                                        "--shared-libs=" + runtime_.string()},
                                       mlir::most_printed(graph), limit);
      if (std::optional<std::vector<Tensor>> outputs = mlir::read_outputs(graph, printed))
        return std::move(*outputs);
      return RunFailure{Verdict::Mismatch, "the compiled program doesn't print each element once"};
    } catch (const UnsupportedError& error) {
      return RunFailure{Verdict::Unsupported, error.what()};
    } catch (const RunError& error) {
      return error.failure();
    }
  }

  /// Gives what the tool printed. Throws `RunError` if it fails.
  std::string call(std::string_view tool, std::vector<std::string> words, size_t expected_bytes,
                   const TimeLimit& limit) const {
    // Symbolising a crash takes seconds, and the libraries' exported names serve as well.
    words.emplace_back("--disable-symbolication");
    Command command = Command::under(options_, std::move(words));
    command.kept_output_bytes = expected_bytes + kMostComplaintBytes;
    Ending ending = run_to_end(command, limit);
    if (ending.status != 0) throw failure_of(tool, ending);
    return std::move(ending.printed);
  }

  TargetOptions options_;
  std::optional<mlir::Passes> fixed_;
  std::string optimiser_;
  std::string runner_;
  fs::path runtime_;
  ScratchFolder folder_;
};

}  // namespace

std::unique_ptr<Compiler> start_mlir(const TargetOptions& options) {
  return std::make_unique<Mlir>(options);
}

std::string mlir_reproducer(const Case& test_case) {
  const std::string pipeline =
      at_place("schedule.passes", [&] { return mlir::pipeline_text(test_case.schedule.passes); });
  return fmt::format(
      "// RUN: {} %s --pass-pipeline='{}' | {} --O0 --entry-point-result=void "
      "--shared-libs={}/{}\n\n{}",
      kOptimiser, pipeline, kRunner, kUsualPrefix, kRuntime, mlir::module_text(test_case.graph));
}

}  // namespace tgauge
