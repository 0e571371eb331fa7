// `tgauge-builtin TARGET FAULT` is the built-in compiler's worker, which `tgauge` starts.

#include <fmt/core.h>

#include "backends/codegen/compilation.h"
#include "backends/compiler.h"
#include "backends/gpu/engine.h"
#include "backends/worker/queries.h"
#include "targets/worker/compiler_host.h"

namespace tgauge::builtin {
namespace {

class Host final : public CompilerHost {
 public:
  Host(std::string_view target, std::string_view fault)
      : CompilerHost(make_builtin_compiler(target, fault)) {
    const std::optional<gpu::Engine> engine = gpu::parse_engine(target);
    is_on_hardware_ = engine && !engine->is_simulated;
  }

  Message reply_to(const Message& request) override {
    if (std::optional<Message> answer = queries_.reply_to(request)) return std::move(*answer);
    Message reply = CompilerHost::reply_to(request);
    // A GPU's driver can't go on after a kernel's fault.
    const bool has_failed = reply.kind() != kOk && reply.kind() != kNothing;
    return std::move(reply.add_flag(kLastReply, is_on_hardware_ && has_failed));
  }

 private:
  Queries queries_;
  bool is_on_hardware_ = false;
};

[[noreturn]] void report_fatal_error(const char* reason) {
  reply_and_exit(reply_with(RunFailure{Verdict::CompileError, fmt::format("LLVM: {}", reason)}));
}

}  // namespace
}  // namespace tgauge::builtin

int main(int argc, char** argv) {
  using namespace tgauge;
  codegen::on_fatal_llvm_error(builtin::report_fatal_error);
  return serve_requests([&] {
    return std::make_unique<builtin::Host>(argc > 1 ? argv[1] : "cpu", argc > 2 ? argv[2] : "");
  });
}
