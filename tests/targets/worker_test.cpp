#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "ir/base/error.h"
#include "targets/builtin/program.h"
#include "targets/worker/worker_compiler.h"
#include "tests/support/catch.h"
#include "tests/support/targets.h"

namespace tgauge::testing {
namespace {

using namespace std::chrono_literals;

std::string say_ready() { return R"(printf 'TGW2\15\0\0\0\0\0\0\0\5\0\0\0\0\0\0\0ready' >&3; )"; }
std::string await_request() { return "head -c 1 <&3 >/dev/null; "; }
std::string become_worker() { return "exec " + shell_word(builtin::program_path()) + "; "; }

Case negation() { return {single_op("Neg", {i32({5})})}; }

struct AnyWorker final : WorkerCompiler {
  AnyWorker(const fs::path& program, std::chrono::milliseconds timeout)
      : WorkerCompiler(Command::under({}, {program}), timeout, ProgramFormat::Graph) {
    declare({.default_contract = contract_named("cpu")});
  }
};

/// A compiler whose worker is a shell script, which runs in a scratch folder.
class Scripted {
 public:
  explicit Scripted(const std::string& script, std::chrono::milliseconds timeout = 60s)
      : compiler_(program(), timeout) {
    write_file(program(), "#!/bin/sh\ncd \"$(dirname \"$0\")\"; echo $$ >pid; " + script + "\n");
    fs::permissions(program(), fs::perms::owner_all);
  }

  std::string run(const Case& test_case = negation()) {
    return text_of(compiler_.answer(test_case));
  }
  pid_t pid(const char* file = "pid") const {
    return std::stoi(read_file(folder_.path() / file, 99));
  }

 private:
  fs::path program() const { return folder_.path() / "worker.sh"; }

  ScratchFolder folder_;
  AnyWorker compiler_;
};

/// Waits until a process is gone, or is a zombie.
bool ends_soon(pid_t pid) {
  for (int attempt = 0; attempt < 1000; ++attempt) {
    std::string status;
    std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), status);
    if (status.empty() || status.find(") Z ") != std::string::npos) return true;
    std::this_thread::sleep_for(10ms);
  }
  return false;
}

TEST_CASE("frames survive arriving in pieces") {
  const Frame frame = {"", std::string("a\0b", 3)};
  std::string received;
  for (const char byte : encode_frame(frame)) {
    CHECK_FALSE(take_frame(received));
    received += byte;
  }
  CHECK(take_frame(received) == frame);
  CHECK(received.empty());
}

TEST_CASE("one worker serves many cases, in a process group of its own") {
  Scripted target(become_worker());
  CHECK(target.run() == "i32[1] -5");
  const pid_t first = target.pid();
  CHECK(getpgid(first) == first);
  CHECK(target.run() == "i32[1] -5");
  CHECK(target.pid() == first);

  // A death between cases is not held against the next one.
  kill(first, SIGKILL);
  REQUIRE(ends_soon(first));
  CHECK(target.run() == "i32[1] -5");
}

TEST_CASE("a crash gives the signal and the last output, and the next case gets a new worker") {
  Scripted target("[ -e crashed ] && " + become_worker() + "touch crashed; " + say_ready() +
                  await_request() + "seq 50000; echo oh no >&2; kill -SEGV $$");
  const std::string crash = target.run();
  CHECK_THAT(crash, mentions("crash: the worker was killed by SIGSEGV"));
  CHECK(crash.ends_with("50000\noh no"));
  CHECK(crash.size() < 3000);
  CHECK(target.run() == "i32[1] -5");
}

TEST_CASE("a death is noticed though a child of the worker holds the socket") {
  Scripted target("sleep 100 & echo $! >child; " + say_ready() + await_request() + "exit 7");
  CHECK(target.run() == "crash: the worker exited with status 7");
  CHECK(ends_soon(target.pid("child")));
}

TEST_CASE("a malformed reply is a crash") {
  CHECK_THAT(Scripted(say_ready() + await_request() + "echo hello >&3; sleep 100").run(),
             mentions("crash: the worker's reply is malformed"));
}

TEST_CASE("a mistake of ours in a worker is no verdict on the compiler") {
  Worker worker(builtin::worker_command({"loops"}), 60s);
  CHECK(worker.ask(Message(kRunOnce)).kind() == kBroken);
}

TEST_CASE("the timeout covers waiting and sending") {
  Scripted target(say_ready() + "sleep 100", 200ms);
  CHECK(target.run() == "timeout: the worker gave no answer within 0.2 s");
  CHECK(ends_soon(target.pid()));
  const Case larger_than_a_socket_holds{
      single_op("Neg", {Tensor::from_ints(count_up(0, 1 << 19))})};
  CHECK_THAT(target.run(larger_than_a_socket_holds), mentions("timeout"));
}

TEST_CASE("a worker that can't start is the user's problem") {
  CHECK_THROWS_AS(Scripted("exit 1").run(), InputError);
  CHECK_THROWS_WITH(Scripted("echo no such library >&2; exit 1").run(),
                    mentions("no such library"));
  const ScratchFolder empty;
  AnyWorker missing(empty.path() / "absent", 60s);
  CHECK_THROWS_WITH(missing.answer(negation()), mentions("No such file"));
}

TEST_CASE("a busy worker dies with its parent") {
  Scripted target(say_ready() + await_request() + "kill -KILL $PPID; sleep 100");
  const pid_t parent = fork();
  if (parent == 0) {
    target.run();
    _exit(0);
  }
  int status = 0;
  waitpid(parent, &status, 0);
  REQUIRE(WIFSIGNALED(status));
  CHECK(ends_soon(target.pid()));
}

}  // namespace
}  // namespace tgauge::testing
