#include "backends/cpu/trap.h"

#include <csetjmp>
#include <csignal>

namespace tgauge::cpu {
namespace {

sigjmp_buf recovery;
const char* volatile touched = nullptr;

void on_fault(int, siginfo_t* info, void*) {
  touched = static_cast<const char*>(info->si_addr);
  siglongjmp(recovery, 1);
}

}  // namespace

std::optional<const char*> faulting_address(const std::function<void()>& code) {
  struct sigaction handler{};
  handler.sa_sigaction = on_fault;
  handler.sa_flags = SA_SIGINFO;
  struct sigaction previous{};
  sigaction(SIGSEGV, &handler, &previous);
  if (sigsetjmp(recovery, 1) != 0) {
    sigaction(SIGSEGV, &previous, nullptr);
    const char* address = touched;
    return address;
  }
  code();
  sigaction(SIGSEGV, &previous, nullptr);
  return std::nullopt;
}

}  // namespace tgauge::cpu
