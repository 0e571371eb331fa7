#include "targets/outside/peers.h"

#include "targets/outside/python.h"
#include "targets/outside/translated.h"

namespace tgauge {
namespace {

/// These compilers keep something of every program, such as its machine code, until they exit.
constexpr int kCasesPerWorker = 500;

class Peer : public PythonTarget {
 public:
  Peer(const TargetOptions& options, const fs::path& adapter, std::string_view contract)
      : PythonTarget(options, "adapters" / adapter, options.argument(), contract) {}

  RunResult run(const Case& subject, const Contract& contract) override {
    if (++cases_ % kCasesPerWorker == 0) restart();
    return PythonTarget::run(subject, contract);
  }

 private:
  int64_t cases_ = 0;
};

/// A compiler with no ONNX importer, for which the adapter translates the graph.
class TranslatedPeer : public Peer {
 public:
  TranslatedPeer(const TargetOptions& options, const fs::path& adapter, std::string_view contract)
      : Peer(options, adapter, contract), is_eager_(options.argument() == "eager") {}

  bool reads_onnx() const override { return false; }

  std::optional<RunResult> run_control(const Case& subject) override {
    return is_eager_ ? std::nullopt : std::optional(ask("control", subject));
  }

 protected:
  std::string program(const Case& subject) const override { return program_json(subject.graph); }

 private:
  bool is_eager_;
};

}  // namespace

std::unique_ptr<Target> make_openvino_target(const TargetOptions& options) {
  return std::make_unique<Peer>(options, "ov.py", "openvino");
}

std::unique_ptr<Target> make_tvm_target(const TargetOptions& options) {
  return std::make_unique<Peer>(options, "tvm_relax.py", "tvm");
}

std::unique_ptr<Target> make_iree_target(const TargetOptions& options) {
  return std::make_unique<Peer>(options, "iree_cpu.py", "iree");
}

std::unique_ptr<Target> make_xla_target(const TargetOptions& options) {
  return std::make_unique<TranslatedPeer>(options, "xla.py", "xla");
}

std::unique_ptr<Target> make_inductor_target(const TargetOptions& options) {
  return std::make_unique<TranslatedPeer>(options, "inductor.py", "inductor");
}

}  // namespace tgauge
