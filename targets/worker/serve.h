#pragma once

#include <functional>
#include <memory>

#include "targets/worker/message.h"

/// The worker's end of the socket.
namespace tgauge {

/// What a worker does.
class Responder {
 public:
  Responder() = default;
  Responder(const Responder&) = delete;
  Responder& operator=(const Responder&) = delete;
  virtual ~Responder() = default;

  virtual Message greeting() const { return Message(kReady); }
  virtual Message reply_to(const Message& request) = 0;
};

/// The body of any worker: answers requests until the parent hangs up. An `InputError` from `start`
/// tells the parent why it can't. Returns the process's exit status.
int serve_requests(const std::function<std::unique_ptr<Responder>()>& start);

/// Answers the current request from a place that can't return, and ends the process.
[[noreturn]] void reply_and_exit(Message reply);

}  // namespace tgauge
