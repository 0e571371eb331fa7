#include "targets/worker/serve.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "ir/base/error.h"

namespace tgauge {
namespace {

bool send_message(const Message& message) {
  const std::string bytes = message.bytes();
  for (std::string_view unsent = bytes; !unsent.empty();) {
    const ssize_t count = send(kWorkerSocket, unsent.data(), unsent.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) unsent.remove_prefix(count);
  }
  return true;
}

/// Gives nothing once the parent has hung up. The parent sends one request at a time.
std::optional<Frame> receive_frame() {
  std::string received;
  std::array<char, 1 << 16> chunk;
  while (true) {
    const ssize_t count = recv(kWorkerSocket, chunk.data(), chunk.size(), 0);
    if (count == 0 || (count < 0 && errno != EINTR)) return std::nullopt;
    if (count > 0) received.append(chunk.data(), count);
    if (std::optional<Frame> frame = take_frame(received)) return frame;
  }
}

}  // namespace

void reply_and_exit(Message reply) {
  send_message(reply.add(kLastReply));
  std::_Exit(EXIT_FAILURE);
}

int serve_requests(const std::function<std::unique_ptr<Responder>()>& start) {
  // Asked first, so that a user who runs this by hand has nothing written to their descriptor.
  int type = 0;
  socklen_t size = sizeof type;
  if (getsockopt(kWorkerSocket, SOL_SOCKET, SO_TYPE, &type, &size) < 0) {
    std::fputs("tgauge starts its own workers; there is no need to run one\n", stderr);
    return 2;
  }
  std::unique_ptr<Responder> responder;
  try {
    responder = start();
  } catch (const InputError& error) {
    send_message(Message(kCannotStart).add(kText, error.what()));
    return 2;
  }
  for (Message reply = responder->greeting(); send_message(reply);) {
    std::optional<Frame> request = receive_frame();
    if (!request) break;
    reply = responder->reply_to(Message::from_frame(std::move(*request)));
  }
  return EXIT_SUCCESS;
}

}  // namespace tgauge
