#include "targets/worker/frame.h"

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace tgauge {
namespace {

/// The last character is the protocol's version.
constexpr std::string_view kMagic = "TGW2";
constexpr size_t kLengthBytes = sizeof(uint64_t);

void append_length(std::string& bytes, uint64_t length) {
  const auto digits = std::bit_cast<std::array<char, kLengthBytes>>(length);
  bytes.append(digits.begin(), digits.end());
}

/// Takes a length and that many bytes off `rest`, if it holds them.
std::optional<std::string_view> take_sized(std::string_view& rest) {
  if (rest.size() < kLengthBytes) return std::nullopt;
  uint64_t length = 0;
  std::memcpy(&length, rest.data(), kLengthBytes);
  if (length > rest.size() - kLengthBytes) return std::nullopt;
  const std::string_view content = rest.substr(kLengthBytes, length);
  rest.remove_prefix(kLengthBytes + length);
  return content;
}

}  // namespace

std::string encode_frame(const Frame& frame, size_t more) {
  size_t length = 0;
  for (const std::string& field : frame) length += kLengthBytes + field.size();
  std::string bytes(kMagic);
  bytes.reserve(kMagic.size() + kLengthBytes + length);
  append_length(bytes, length + more);
  for (const std::string& field : frame) {
    append_length(bytes, field.size() + (&field == &frame.back() ? more : 0));
    bytes += field;
  }
  return bytes;
}

std::optional<Frame> take_frame(std::string& received) {
  std::string_view rest = received;
  if (rest.size() < kMagic.size()) return std::nullopt;
  if (!rest.starts_with(kMagic)) throw ProtocolError("a frame doesn't start with \"TGW2\"");
  rest.remove_prefix(kMagic.size());
  std::optional<std::string_view> body = take_sized(rest);
  if (!body) return std::nullopt;

  Frame frame;
  while (!body->empty()) {
    const std::optional<std::string_view> field = take_sized(*body);
    if (!field) throw ProtocolError("a field is longer than its frame");
    frame.emplace_back(*field);
  }
  received.erase(0, received.size() - rest.size());
  return frame;
}

}  // namespace tgauge
