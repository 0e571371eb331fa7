#include "targets/worker/serve.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "backends/codegen/compilation.h"
#include "backends/pipeline_host.h"
#include "ir/base/error.h"
#include "targets/linked/host.h"
#include "targets/linked/registry.h"
#include "targets/worker/messages.h"

namespace tgauge {
namespace {

bool send_frame(const Frame& frame) {
  const std::string bytes = encode_frame(frame);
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

[[noreturn]] void report_fatal_error(const char* reason) {
  send_frame(encode_reply(RunFailure{Verdict::CompileError, fmt::format("LLVM: {}", reason)}));
  std::_Exit(EXIT_FAILURE);
}

}  // namespace

int serve_worker(std::string_view target) {
  return serve_requests([&] {
    if (const LinkedTarget* linked = find_linked_target(target))
      return host_linked_target(*linked, std::string(target));
    codegen::on_fatal_llvm_error(report_fatal_error);
    return host_pipeline(target);
  });
}

int serve_requests(const std::function<Responder()>& start) {
  // Asked first, so that a user who runs this by hand has nothing written to their descriptor.
  int type = 0;
  socklen_t size = sizeof type;
  if (getsockopt(kWorkerSocket, SOL_SOCKET, SO_TYPE, &type, &size) < 0) {
    std::fputs("tgauge starts its own workers; there is no need to run one\n", stderr);
    return 2;
  }
  Responder respond;
  try {
    respond = start();
  } catch (const InputError& error) {
    send_frame({kCannotStart, error.what()});
    return 2;
  }
  for (Frame reply; send_frame(reply);) {
    const std::optional<Frame> request = receive_frame();
    if (!request) break;
    reply = respond(*request);
  }
  return EXIT_SUCCESS;
}

}  // namespace tgauge
