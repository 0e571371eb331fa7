#pragma once

#include <chrono>
#include <optional>

#include "targets/target.h"
#include "targets/worker/frame.h"
#include "targets/worker/process.h"

namespace tgauge {

/// A long-lived process that answers requests one at a time. It starts when first asked, and again
/// after it has died, been stopped or grown old. It knows nothing of the compiler inside.
class Worker {
 public:
  /// `timeout` is for sending one request and receiving its reply.
  Worker(Command command, std::chrono::milliseconds timeout)
      : command_(std::move(command)), timeout_(timeout) {}

  /// The worker's reply, else a `Crash` or a `Timeout`. Throws `InputError` if it can't start.
  RunResult ask(const Frame& request) { return ask(request, timeout_); }
  RunResult ask(const Frame& request, std::chrono::milliseconds timeout);
  /// The same, for a worker whose replies aren't tensors.
  std::variant<Frame, RunFailure> converse(const Frame& request, std::chrono::milliseconds timeout);
  std::chrono::milliseconds timeout() const { return timeout_; }
  /// Those that came with the last reply.
  const Decisions& decisions() const { return decisions_; }

  /// Starting before the first case tells a target that can't start from a case that is bad.
  /// Gives what the worker said when it was ready.
  Frame start();
  void stop() { process_.reset(); }

 private:
  RunFailure malformed(const ProtocolError& error);
  /// Stops the worker, and adds what it last printed to `message`.
  std::string give_up(const std::string& message);
  std::string with_last_words(const std::string& message);

  Command command_;
  std::chrono::milliseconds timeout_;
  std::optional<Process> process_;
  std::chrono::steady_clock::time_point retirement_;
  Decisions decisions_;
};

}  // namespace tgauge
