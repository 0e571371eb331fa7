#pragma once

#include "targets/target.h"
#include "targets/worker/worker.h"

namespace tgauge {

/// A compiler that an adapter calls in a long-lived Python process.
class PythonTarget : public Target {
 public:
  /// A relative `adapter` is one of our own, under python/.
  PythonTarget(const TargetOptions& options, const fs::path& adapter,
               const std::string& adapter_options, std::string_view contract);

  RunResult run(const Case& subject, const Contract& contract) override;
  std::optional<RunResult> compile(const Case& subject, const Contract& contract) override;
  RunResult run_compiled(const Case& subject, const Contract& contract) override;
  const Contract& default_contract() const override { return contract_; }
  std::string version() const override { return version_; }
  std::string revision() const override { return revision_; }
  bool has_gaps() const override { return true; }
  bool supports(const Case& subject) override;
  bool reads_onnx() const override { return true; }
  Parts optional_parts(const Case& /*subject*/) const override { return parts_; }
  RunResult run_only(const Case& subject, const Contract& contract, const Parts& kept) override;
  std::string culprit(const Parts& needed) const override;
  Files reproducer(const Case& subject, const Outcome& outcome) const override;

 protected:
  /// The file that a reproducer is made from.
  virtual fs::path standalone_adapter() const { return adapter_; }
  /// What the adapter gets as its model: serialised ONNX.
  virtual std::string program(const Case& subject) const;
  /// `verb` is one that python/host.py knows.
  RunResult ask(std::string_view verb, const Case& subject);
  void restart() { worker_.start(); }

 private:
  fs::path adapter_;
  std::string adapter_options_;
  const Contract& contract_;
  ScratchFolder scripts_;
  Worker worker_;
  std::string version_;
  Parts parts_;
  std::string revision_;
};

/// A user's adapter: "python:FILE.py".
std::unique_ptr<Target> make_python_target(const TargetOptions& options);

}  // namespace tgauge
