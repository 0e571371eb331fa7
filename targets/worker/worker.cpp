#include "targets/worker/worker.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <thread>

#include "ir/base/error.h"
#include "ir/base/text.h"
#include "targets/run_error.h"

namespace tgauge {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;
using Clock = std::chrono::steady_clock;

/// Starting doesn't count against a case, so a short timeout mustn't make it fail.
constexpr milliseconds kLeastTimeToStart = 120s;
/// How often to ask if the worker is alive, since a child of its own may hold the socket open.
constexpr milliseconds kLivenessInterval = 100ms;
constexpr milliseconds kTimeToExit = 2s;
/// Compilers leak, and a worker that met its memory limit would look like a crash. So each is
/// replaced once it has lived this many times as long as it took to start.
constexpr int kLifeInStarts = 200;
constexpr milliseconds kShortestLife = 60s;

bool should_retry() { return errno == EAGAIN || errno == EINTR; }

/// For a worker that has closed its socket.
[[noreturn]] void report_death(Process& process) {
  const Clock::time_point deadline = Clock::now() + kTimeToExit;
  while (!process.ending() && Clock::now() < deadline) {
    process.collect_output();
    std::this_thread::sleep_for(1ms);
  }
  throw RunError(Verdict::Crash, "the worker " + process.ending().value_or("closed its socket"));
}

void send_some(Process& process, std::string_view& unsent) {
  const ssize_t count = send(process.socket(), unsent.data(), unsent.size(), MSG_NOSIGNAL);
  if (count < 0 && !should_retry()) report_death(process);
  if (count > 0) unsent.remove_prefix(count);
}

void receive_some(Process& process, std::string& received) {
  std::array<char, 1 << 16> chunk;
  const ssize_t count = recv(process.socket(), chunk.data(), chunk.size(), 0);
  if (count == 0 || (count < 0 && !should_retry())) report_death(process);
  if (count > 0) received.append(chunk.data(), count);
}

/// Sends `unsent` and then `rest`, and waits for one frame. Throws `RunError` or `ProtocolError` if
/// none comes.
Frame exchange(Process& process, std::string_view unsent, std::string_view rest,
               milliseconds timeout) {
  const Clock::time_point start = Clock::now();
  const bool is_request = !unsent.empty();
  std::string received;
  while (true) {
    const auto left = timeout - std::chrono::floor<milliseconds>(Clock::now() - start);
    const short wanted = unsent.empty() ? POLLIN : POLLIN | POLLOUT;
    std::array<pollfd, 2> watched{{{process.socket(), wanted, 0}, {process.output(), POLLIN, 0}}};
    // Asked before polling, so that a worker's last frame is read before its death is noticed.
    const bool ended = process.ending().has_value();
    poll(watched.data(), watched.size(), std::clamp(left, 0ms, kLivenessInterval).count());

    const int events = watched[0].revents;
    if (watched[1].revents != 0) process.collect_output();
    if ((events & ~POLLOUT) != 0) {
      receive_some(process, received);
      if (std::optional<Frame> frame = take_frame(received)) return std::move(*frame);
    } else if (ended) {
      report_death(process);
    } else if (events != 0) {
      send_some(process, unsent);
      if (unsent.empty()) std::swap(unsent, rest);
    }
    // Starting, which sends nothing, is no case's doing.
    if (const auto excess = is_request ? process.excess() : std::nullopt)
      throw RunError(excess->is_time ? Verdict::Timeout : Verdict::Crash,
                     "the worker " + excess->description);
    if (left <= 0ms) {
      throw RunError(Verdict::Timeout, fmt::format("the worker gave no answer within {:g} s",
                                                   std::chrono::duration<double>(timeout).count()));
    }
  }
}

}  // namespace

Message Worker::ask(const Message& request, milliseconds timeout) {
  // A worker that died while idle is not this case's doing.
  if (!process_ || process_->ending()) start();
  process_->take_output();
  process_->start_counting();
  try {
    Message reply =
        Message::from_frame(exchange(*process_, request.head(), request.tail(), timeout));
    if (reply.has(kLastReply)) stop();
    if (reply.kind() != kDied) return reply;
    return reply_with(
        RunFailure{Verdict::Crash, with_last_words("the worker " + reply.get(kText))});
  } catch (const RunError& error) {
    return reply_with(RunFailure{error.verdict, give_up(error.what())});
  } catch (const ProtocolError& error) {
    return reply_with(malformed(error));
  }
}

void Worker::replace_if_old() {
  if (Clock::now() > retirement_) stop();
}

RunFailure Worker::malformed(const ProtocolError& error) {
  return {Verdict::Crash,
          give_up(fmt::format("the worker's reply is malformed: {}", error.what()))};
}

Message Worker::start() {
  const Clock::time_point birth = Clock::now();
  Message greeting(kCannotStart);
  try {
    process_.emplace(command_);
    greeting =
        Message::from_frame(exchange(*process_, {}, {}, std::max(timeout_, kLeastTimeToStart)));
  } catch (const std::runtime_error& error) {
    reject("can't start {}; check the program and the memory limit: {}",
           in_quotes(join(command_.words, " ")), give_up(error.what()));
  }
  retirement_ =
      birth + std::max<Clock::duration>(kShortestLife, kLifeInStarts * (Clock::now() - birth));
  if (greeting.kind() != kCannotStart) return greeting;
  stop();
  reject("{}", printable(greeting.get(kText)));
}

std::string Worker::give_up(const std::string& message) {
  std::string full = with_last_words(message);
  stop();
  return full;
}

std::string Worker::with_last_words(const std::string& message) {
  const std::string printed = process_ ? process_->take_output() : "";
  return printed.empty() ? message : message + "; it last printed:\n" + printed;
}

}  // namespace tgauge
