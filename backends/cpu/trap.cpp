#include "backends/cpu/trap.h"

#include <atomic>
#include <csetjmp>
#include <csignal>

namespace tgauge::cpu {
namespace {

thread_local sigjmp_buf recovery;
thread_local const char* volatile touched = nullptr;

/// Catches faults for as long as the first of these objects lives.
class Handler {
 public:
  Handler() {
    if (users++ > 0) return;
    struct sigaction handler{};
    handler.sa_sigaction = [](int, siginfo_t* info, void*) {
      abandon(static_cast<const char*>(info->si_addr));
    };
    handler.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &handler, &previous_);
  }
  ~Handler() {
    if (--users == 0) sigaction(SIGSEGV, &previous_, nullptr);
  }
  Handler(const Handler&) = delete;
  Handler& operator=(const Handler&) = delete;

 private:
  static inline std::atomic<int> users = 0;
  struct sigaction previous_{};
};

}  // namespace

std::optional<const char*> faulting_address(const std::function<void()>& code) {
  const Handler handler;
  if (sigsetjmp(recovery, 1) != 0) {
    const char* address = touched;
    return address;
  }
  code();
  return std::nullopt;
}

void abandon(const char* address) {
  touched = address;
  siglongjmp(recovery, 1);
}

}  // namespace tgauge::cpu
