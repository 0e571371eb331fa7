#include "targets/linked/proxy.h"

#include "ir/base/error.h"
#include "targets/linked/calls.h"
#include "targets/worker/worker.h"

namespace tgauge {
namespace {

using linked::Member;

class LinkedProxy final : public Target {
 public:
  LinkedProxy(const LinkedTarget& linked, const TargetOptions& options)
      : worker_(Command::under(options, {options.worker_program, "worker", options.name}),
                options.timeout),
        built_(fs::last_write_time(options.worker_program)) {
    // The worker goes first, so that a constructor that fails or crashes does so there.
    worker_.start();
    local_ = linked.make(options.argument());
  }

  RunResult run(const Case& subject, const Contract& contract) override {
    return call(Member::Run, subject, contract);
  }
  RunResult run_only(const Case& subject, const Contract& contract, const Parts& kept) override {
    return call(Member::RunOnly, subject, contract, kept);
  }
  std::optional<RunResult> run_control(const Case& subject) override {
    // The decisions that count are those of the run that this one controls.
    Decisions of_last_run = decisions_;
    RunResult result = call(Member::RunControl, subject, default_contract());
    decisions_ = std::move(of_last_run);
    return unless_declined(std::move(result));
  }
  std::optional<RunResult> time(const Case& subject, const Contract& contract) override {
    return unless_declined(call(Member::Time, subject, contract));
  }
  bool supports(const Case& subject) override {
    const RunResult result = call(Member::Supports, subject, default_contract());
    const auto* failure = std::get_if<RunFailure>(&result);
    return failure == nullptr || failure->verdict != Verdict::Unsupported;
  }
  Decisions decisions() const override { return decisions_; }

  /// What is learned of the compiler holds until the program is built again.
  std::string revision() const override {
    return fmt::format("{} {}", local_->revision(), built_.time_since_epoch().count());
  }

  const Contract& default_contract() const override { return local_->default_contract(); }
  std::string version() const override { return local_->version(); }
  bool has_gaps() const override { return local_->has_gaps(); }
  void draw_schedule(Schedule& schedule, uint64_t seed) const override {
    local_->draw_schedule(schedule, seed);
  }
  std::optional<Processor> takes_steps() const override { return local_->takes_steps(); }
  bool compiles() const override { return local_->compiles(); }
  bool reads_onnx() const override { return local_->reads_onnx(); }
  Parts optional_parts(const Case& subject) const override {
    return local_->optional_parts(subject);
  }
  std::vector<StageParts> stages() const override { return local_->stages(); }
  std::string culprit(const Parts& needed) const override { return local_->culprit(needed); }
  Files reproducer(const Case& subject, const Outcome& outcome) const override {
    return local_->reproducer(subject, outcome);
  }

 private:
  static std::optional<RunResult> unless_declined(RunResult result) {
    if (linked::is_declined(result)) return std::nullopt;
    return result;
  }

  RunResult call(Member member, Case subject, const Contract& contract, Parts kept = {}) {
    subject.contract = contract;
    RunResult result =
        worker_.ask(linked::encode_call({member, std::move(subject), std::move(kept)}),
                    time_limit(worker_.timeout()));
    decisions_ = worker_.decisions();
    return result;
  }

  Worker worker_;
  fs::file_time_type built_;
  std::unique_ptr<Target> local_;
  Decisions decisions_;
};

}  // namespace

std::unique_ptr<Target> make_linked_proxy(const LinkedTarget& linked,
                                          const TargetOptions& options) {
  return std::make_unique<LinkedProxy>(linked, options);
}

}  // namespace tgauge
