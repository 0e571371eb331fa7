#pragma once

#include <chrono>
#include <optional>

#include "targets/worker/message.h"
#include "targets/worker/process.h"

namespace tgauge {

/// A long-lived process that answers requests one at a time. It starts when first asked, and again
/// after it has died or been stopped. It knows nothing of the compiler inside.
class Worker {
 public:
  /// `timeout` is for sending one request and receiving its reply.
  Worker(Command command, std::chrono::milliseconds timeout)
      : command_(std::move(command)), timeout_(timeout) {}

  /// Returns the worker's reply, or else a `Crash` or a `Timeout` in the form of one. Throws
  /// `InputError` if the worker can't start.
  Message ask(const Message& request) { return ask(request, timeout_); }
  Message ask(const Message& request, std::chrono::milliseconds timeout);
  std::chrono::milliseconds timeout() const { return timeout_; }

  /// Returns the worker's greeting. Starting before the first case tells a target that can't start
  /// from a case that is bad.
  Message start();
  void stop() { process_.reset(); }
  /// Call this before a request that needs nothing of the earlier ones.
  void replace_if_old();
  /// Stops a worker whose reply can't be read, and returns the crash that this counts as.
  RunFailure malformed(const ProtocolError& error);

 private:
  /// Stops the worker, and adds what it last printed to `message`.
  std::string give_up(const std::string& message);
  std::string with_last_words(const std::string& message);

  Command command_;
  std::chrono::milliseconds timeout_;
  std::optional<Process> process_;
  std::chrono::steady_clock::time_point retirement_;
};

}  // namespace tgauge
