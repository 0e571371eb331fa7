#include "judge/sandbox/filter.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace tgauge::judge {
namespace {

#ifdef __aarch64__
constexpr uint32_t kArchitecture = AUDIT_ARCH_AARCH64;
#else
constexpr uint32_t kArchitecture = AUDIT_ARCH_X86_64;
#endif

/// x86-64 has each call again from here on, for programs with 32-bit pointers.
constexpr uint32_t kOtherAbi = 0x40000000;

// These have one number on every architecture, and the headers of glibc 2.28 lack them.
constexpr uint32_t kIoUringSetup = 425;
constexpr uint32_t kPidfdGetfd = 438;
constexpr uint32_t kMemfdSecret = 447;

constexpr auto kDenied = std::to_array<uint32_t>(
    {SYS_memfd_create, kMemfdSecret, SYS_shmget, SYS_msgget, SYS_semget, SYS_ptrace,
     SYS_process_vm_writev, kPidfdGetfd, SYS_add_key, SYS_request_key, SYS_keyctl, SYS_bpf,
     kIoUringSetup, SYS_perf_event_open, SYS_userfaultfd});

}  // namespace

std::string system_call_filter() {
  // To a library, a call that doesn't exist is a reason to try another way.
  constexpr sock_filter kDeny{BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | ENOSYS};
  std::vector<sock_filter> program = {
      {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, arch)},
      {BPF_JMP | BPF_JEQ | BPF_K, 1, 0, kArchitecture},
      kDeny,
      {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
      {BPF_JMP | BPF_JGE | BPF_K, 0, 1, kOtherAbi},
      kDeny};
  for (const uint32_t call : kDenied)
    program.insert(program.end(), {{BPF_JMP | BPF_JEQ | BPF_K, 0, 1, call}, kDeny});
  program.push_back({BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW});
  return {reinterpret_cast<const char*>(program.data()), program.size() * sizeof(sock_filter)};
}

}  // namespace tgauge::judge
