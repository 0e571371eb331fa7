#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "targets/results.h"
#include "targets/worker/frame.h"

namespace tgauge {

/// A greeting, a request or a reply, between a parent and any kind of worker. It has a kind, and
/// fields with keys that may repeat. docs/pipeline.md lists the kinds and the keys.
class Message {
 public:
  explicit Message(std::string_view kind) : frame_{std::string(kind)} {}
  /// Throws `ProtocolError` for a frame that is no message.
  static Message from_frame(Frame frame);
  /// Reads a message that is a field of another.
  static Message from_bytes(std::string bytes);
  std::string bytes() const { return head() + std::string(tail()); }
  /// The same in two pieces, of which the second is what `end_with` was given.
  std::string head() const { return encode_frame(frame_, tail().size()); }
  std::string_view tail() const { return tail_ != nullptr ? *tail_ : std::string_view(); }

  const std::string& kind() const { return frame_.front(); }

  Message& add(std::string_view key, std::string_view value = "");
  Message& add_each(std::string_view key, const std::vector<std::string>& values);
  /// Adds the last field, whose value is only for sending. A model may be too large to copy.
  Message& end_with(std::string_view key, std::shared_ptr<const std::string> value);
  /// Adds the key, without a value, if `is_set`.
  Message& add_flag(std::string_view key, bool is_set) { return is_set ? add(key) : *this; }

  bool has(std::string_view key) const { return find(key) != nullptr; }
  /// The first value of the key. Throws `ProtocolError` if there is none.
  const std::string& get(std::string_view key) const;
  std::vector<std::string> all(std::string_view key) const;

  Message& add_tensors(const std::vector<Tensor>& tensors);
  /// Throws `ProtocolError` if they are malformed.
  std::vector<Tensor> tensors() const;

  Message& add_decisions(const Decisions& decisions);
  Decisions decisions() const;

 private:
  Message() = default;
  const std::string* find(std::string_view key) const;

  Frame frame_;
  std::shared_ptr<const std::string> tail_;
};

// The kinds of greeting and of reply. A failure's kind is the name of its verdict.
inline constexpr std::string_view kReady = "ready";
inline constexpr std::string_view kCannotStart = "cannot start";
inline constexpr std::string_view kOk = "ok";
/// A child of the worker died over the request, and the worker has forked another.
inline constexpr std::string_view kDied = "died";

/// The key of a failure's message, and of any other text for people.
inline constexpr std::string_view kText = "text";
/// Marks the reply of a worker that can't go on. The parent replaces it.
inline constexpr std::string_view kLastReply = "last";

Message reply_with(const RunResult& result);
/// Throws `ProtocolError` if the reply holds neither tensors nor a failure.
RunResult result_in(const Message& reply);

}  // namespace tgauge
