#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

/// What passes between a parent and its worker. docs/pipeline.md gives the layout.
namespace tgauge {

/// The descriptor on which a worker finds its socket.
inline constexpr int kWorkerSocket = 3;

/// A list of byte strings.
using Frame = std::vector<std::string>;

/// The other side sent something that the protocol doesn't allow.
struct ProtocolError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The last field goes on for `more` bytes, which the caller sends after these.
std::string encode_frame(const Frame& frame, size_t more = 0);

/// Takes the first frame off `received`, once all of it is there.
std::optional<Frame> take_frame(std::string& received);

}  // namespace tgauge
