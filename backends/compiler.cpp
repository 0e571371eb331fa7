#include "backends/compiler.h"

#include <algorithm>
#include <functional>

#include "backends/cpu/jit.h"
#include "backends/cpu/launch.h"
#include "backends/gpu/runner.h"
#include "backends/interpreter/interpreter.h"
#include "backends/stages.h"
#include "ir/base/error.h"
#include "ir/base/files.h"
#include "lowering/gpu/outline.h"
#include "lowering/gradients/backward.h"
#include "lowering/pipeline.h"
#include "targets/run_error.h"
#include "targets/worker/compiler_host.h"
#include "targets/worker/process.h"

namespace tgauge {
namespace {

using Tensors = std::vector<Tensor>;

constexpr Part kOptimiser{Stage::LlvmOpt};

/// Returns the failure that `work` throws, if it throws.
template <class Work>
std::optional<RunFailure> failure_of(Work work) {
  try {
    work();
    return std::nullopt;
  } catch (const RunError& error) {
    return error.failure();
  } catch (const UnsupportedError& error) {
    return RunFailure{Verdict::Unsupported, error.what()};
  } catch (const std::bad_alloc&) {
    return out_of_memory();
  } catch (const std::exception& error) {
    return RunFailure{Verdict::CompileError, error.what()};
  }
}

/// Compiled code, as functions of its inputs.
class Code final : public Executable {
 public:
  using Runner = std::function<Tensors(const Tensors& inputs)>;
  using Timer = std::function<std::vector<double>(const Tensors& inputs)>;

  explicit Code(Runner runner, Timer timer = nullptr)
      : runner_(std::move(runner)), timer_(std::move(timer)) {}

  RunResult run(const Run& run) override {
    Tensors outputs;
    if (auto failure = failure_of([&] { outputs = runner_(run.inputs); })) return *failure;
    return outputs;
  }

  RunResult time(const Run& run) override {
    if (timer_ == nullptr) return Executable::time(run);
    std::vector<double> seconds;
    if (auto failure = failure_of([&] { seconds = timer_(run.inputs); })) return *failure;
    return Tensors{Tensor::from_reals({DType::F64, {std::ssize(seconds)}}, seconds)};
  }

 private:
  Runner runner_;
  Timer timer_;
};

std::unique_ptr<Code> interpreted(loops::Program program) {
  return std::make_unique<Code>([program = std::move(program)](const Tensors& inputs) {
    return loops::interpret(program, inputs);
  });
}

std::unique_ptr<Code> for_cpu(loops::Program lowered, int opt_level, Fault fault) {
  const auto program = std::make_shared<const loops::Program>(std::move(lowered));
  const auto code = std::make_shared<cpu::Executable>(*program, opt_level, fault);
  return std::make_unique<Code>(
      [=](const Tensors& inputs) { return cpu::launch(*program, code->entry(), inputs); },
      [=](const Tensors& inputs) { return cpu::time_runs(*program, code->entry(), inputs); });
}

std::unique_ptr<Code> for_gpu(gpu::Runner& runner, gpu::Module module, int opt_level) {
  const auto kernels = std::make_shared<const gpu::Kernels>(std::move(module), opt_level);
  return std::make_unique<Code>(
      [=, &runner](const Tensors& inputs) { return runner.run(*kernels, inputs); },
      [=, &runner](const Tensors& inputs) { return runner.time(*kernels, inputs); });
}

/// "cpu:O2" fixes LLVM's level. Otherwise each case's schedule does.
std::optional<int> fixed_level(std::string_view target) {
  return target.starts_with("cpu:O") ? std::optional(target.back() - '0') : std::nullopt;
}

/// The compiler is built far more often than its version changes.
std::string time_of_build() {
  return std::to_string(fs::last_write_time(kThisProgram).time_since_epoch().count());
}

class BuiltinCompiler final : public Compiler {
 public:
  BuiltinCompiler(std::string_view target, std::string_view fault)
      : fault_(fault), fixed_level_(fixed_level(target)), is_interpreted_(target == "loops") {
    const std::optional<gpu::Engine> engine = gpu::parse_engine(target);
    processor_ = engine ? Processor::Gpu : Processor::Cpu;
    refuse_idle_fault(target);
    // The device is opened now, so that a missing one is no finding.
    if (engine) gpu_.emplace(*engine);

    std::vector<Part> parts = tgauge::optional_parts(parse_fault(fault), processor_);
    if (!is_interpreted_ && !gpu_) parts.push_back(code_generator());
    if (!is_interpreted_) parts.push_back(kOptimiser);
    declare({.default_contract = contract_named(gpu_ ? "cuda" : "cpu"),
             .version = std::string(product_version()),
             .revision = time_of_build(),
             .can_time = !is_interpreted_ && !(engine && engine->is_simulated),
             .takes_steps = processor_,
             .optional_parts = texts_up_to(Stage::LlvmOpt, parts),
             .stages = stages_of(parts)});
  }

  Compilation compile(const Case& test_case, const CompileOptions& options) override {
    Compilation compiled;
    compiled.failure =
        failure_of([&] { compiled.executable = code_for(test_case, options, compiled.decisions); });
    return compiled;
  }

 private:
  std::unique_ptr<Code> code_for(const Case& test_case, const CompileOptions& given,
                                 Decisions& decisions) {
    LoweringOptions options = lowering_options(test_case, given.contract, fault_);
    if (given.only != nullptr) options.parts = *given.only;
    options.log = &decisions;
    if (gpu_) options.architecture = gpu_->architecture();

    const Graph& graph = test_case.graph;
    if (is_interpreted_ || !options.enables(code_generator()))
      return interpreted(lower(graph, options));
    const int level =
        options.enables(kOptimiser)
            ? fixed_level_.value_or(test_case.schedule.opt_level.value_or(kDefaultOptLevel))
            : 0;
    if (gpu_) return for_gpu(*gpu_, lower_for_gpu(graph, options), level);
    return for_cpu(lower(graph, options), level, options.fault);
  }

  /// Without this part, the loops are interpreted.
  Part code_generator() const { return gpu_ ? gpu::kOutlining : Part{Stage::Llvm}; }

  void refuse_idle_fault(std::string_view target) const {
    const auto fault = std::ranges::find(all_faults(), parse_fault(fault_), &FaultInfo::fault);
    if (fault == all_faults().end() || processor_ == Processor::Gpu) return;
    require(is_interpreted_ ? fault->stage < Stage::Gpu : fault->stage != Stage::Gpu,
            "the target {} would ignore --fault {}, which is in the stage {}; use --target {}",
            in_quotes(target), fault_, to_string(fault->stage), fault->target());
  }

  static Parts texts_up_to(Stage last, const std::vector<Part>& parts) {
    Parts texts;
    for (const Part& part : parts) {
      if (part.stage <= last) texts.push_back(part.text());
    }
    return texts;
  }

  static std::vector<StageParts> stages_of(const std::vector<Part>& parts) {
    // The loops are what runs every other stage, so they are first tried with nothing else.
    std::vector<StageParts> stages = {{std::string(to_string(Stage::Loops)), {}, true}};
    for (const Part& part : parts) {
      if (stages.back().stage == to_string(part.stage)) continue;
      stages.push_back({std::string(to_string(part.stage)), texts_up_to(part.stage, parts),
                        part.stage < kDifferentiation.stage});
    }
    return stages;
  }

  std::string fault_;
  std::optional<int> fixed_level_;
  bool is_interpreted_;
  Processor processor_ = Processor::Cpu;
  std::optional<gpu::Runner> gpu_;
};

}  // namespace

std::unique_ptr<Compiler> make_builtin_compiler(std::string_view target, std::string_view fault) {
  return std::make_unique<BuiltinCompiler>(target, fault);
}

}  // namespace tgauge
