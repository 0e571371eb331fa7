#include "backends/builtin.h"

#include <algorithm>

#include "backends/gpu/engine.h"
#include "lowering/gpu/outline.h"
#include "lowering/pipeline.h"
#include "targets/worker/messages.h"
#include "targets/worker/worker.h"

namespace tgauge {
namespace {

constexpr Part kOptimiser{Stage::LlvmOpt};

/// A worker for a GPU opens its device before it is ready, so that a missing one is no finding.
Command worker_for(const TargetOptions& options, Processor processor) {
  Command command = Command::under(options, {options.worker_program, "worker"});
  if (processor == Processor::Gpu) command.words.push_back(options.name);
  return command;
}

class BuiltinTarget final : public Target {
 public:
  BuiltinTarget(const TargetOptions& options, std::string engine, std::optional<int> opt_level)
      : engine_(std::move(engine)),
        gpu_(gpu::parse_engine(options.name)),
        fault_(options.fault),
        parts_(tgauge::optional_parts(parse_fault(fault_), processor())),
        opt_level_(opt_level),
        program_(options.worker_program),
        worker_(worker_for(options, processor()), options.timeout) {
    if (engine_ == kLoopsEngine) return;
    if (!gpu_) parts_.push_back(code_generator());
    parts_.push_back(kOptimiser);
  }

  RunResult run(const Case& subject, const Contract& contract) override {
    return ask(request_for(subject, contract));
  }

  std::optional<RunResult> compile(const Case& subject, const Contract& contract) override {
    return ask(request_for(subject, contract), kCompileVerb);
  }

  RunResult run_compiled(const Case& subject, const Contract& contract) override {
    return ask(request_for(subject, contract), kAgainVerb);
  }

  const Contract& default_contract() const override {
    return contract_named(gpu_ ? "cuda" : "cpu");
  }

  /// The compiler is part of the program, which is built far more often than its version changes.
  std::string revision() const override {
    std::error_code unknown;
    const fs::file_time_type built = fs::last_write_time(program_, unknown);
    return unknown ? "" : std::to_string(built.time_since_epoch().count());
  }

  /// For a GPU, LLVM's optimiser takes ten times as long as all the rest.
  void draw_schedule(Schedule& schedule, uint64_t seed) const override {
    constexpr uint64_t kOneIn = 5;
    if (gpu_ && schedule.opt_level > 1 && seed % kOneIn != 0) *schedule.opt_level -= 2;
  }

  std::optional<Processor> takes_steps() const override { return processor(); }
  Decisions decisions() const override { return worker_.decisions(); }

  std::optional<RunResult> time(const Case& subject, const Contract& contract) override {
    if (engine_ == kLoopsEngine || (gpu_ && gpu_->is_simulated)) return std::nullopt;
    Request request = request_for(subject, contract);
    request.engine = kTimerEngine;
    return ask(request);
  }

  Parts optional_parts(const Case& /*subject*/) const override {
    return parts_up_to(Stage::LlvmOpt);
  }

  std::vector<StageParts> stages() const override {
    // The loops are what runs every other stage, so they are first tried with nothing else.
    std::vector<StageParts> all = {{std::string(to_string(Stage::Loops)), {}}};
    for (const Part& part : parts_) {
      if (all.back().stage != to_string(part.stage))
        all.push_back({std::string(to_string(part.stage)), parts_up_to(part.stage)});
    }
    return all;
  }

  RunResult run_only(const Case& subject, const Contract& contract, const Parts& kept) override {
    Request request = request_for(subject, contract);
    request.parts = kept;
    if (std::ranges::count(kept, kOptimiser.text()) == 0) request.subject.schedule.opt_level = 0;
    if (std::ranges::count(kept, code_generator().text()) == 0) request.engine = kLoopsEngine;
    return ask(request);
  }

  /// Without the last part that it needs, the program is still right. The others only prepare it.
  std::string culprit(const Parts& needed) const override {
    return needed.empty() ? std::string(to_string(Stage::Loops)) : needed.back();
  }

 private:
  Processor processor() const { return gpu_ ? Processor::Gpu : Processor::Cpu; }

  /// Without it, the loops are interpreted.
  Part code_generator() const { return gpu_ ? gpu::kOutlining : Part{Stage::Llvm}; }

  Parts parts_up_to(Stage last) const {
    Parts texts;
    for (const Part& part : parts_) {
      if (part.stage <= last) texts.push_back(part.text());
    }
    return texts;
  }

  Request request_for(const Case& subject, const Contract& contract) const {
    Request request{engine_, fault_, {subject.graph, subject.schedule, contract}};
    if (opt_level_) request.subject.schedule.opt_level = opt_level_;
    return request;
  }

  RunResult ask(const Request& request, const char* verb = nullptr) {
    Frame frame = encode_request(request);
    if (verb != nullptr) frame.emplace(frame.begin(), verb);
    RunResult result = worker_.ask(frame, time_limit(worker_.timeout()));
    // LLVM can't go on after a fatal error, nor a GPU's driver after a kernel's fault.
    const auto* failure = std::get_if<RunFailure>(&result);
    const bool is_hardware = gpu_ && !gpu_->is_simulated;
    if (failure != nullptr && (is_hardware || failure->message.starts_with("LLVM"))) worker_.stop();
    return result;
  }

  std::string engine_;
  /// Nothing for the CPU.
  std::optional<gpu::Engine> gpu_;
  std::string fault_;
  std::vector<Part> parts_;
  std::optional<int> opt_level_;
  fs::path program_;
  Worker worker_;
};

}  // namespace

std::unique_ptr<Target> make_loops_target(const TargetOptions& options) {
  return std::make_unique<BuiltinTarget>(options, kLoopsEngine, std::nullopt);
}

std::unique_ptr<Target> make_cpu_target(const TargetOptions& options,
                                        std::optional<int> opt_level) {
  return std::make_unique<BuiltinTarget>(options, kCodeEngine, opt_level);
}

std::unique_ptr<Target> make_gpu_target(const TargetOptions& options) {
  return std::make_unique<BuiltinTarget>(options, kCodeEngine, std::nullopt);
}

}  // namespace tgauge
