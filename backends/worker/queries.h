#pragma once

#include <optional>

#include "targets/worker/requests.h"

namespace tgauge::builtin {

/// In the worker: answers the requests of targets/builtin/queries.h.
class Queries {
 public:
  /// Returns `nullopt` if the request is no query.
  std::optional<Message> reply_to(const Message& request);

 private:
  Message sketch(const Message& request);

  /// The case that is being tuned. It is sent once, since it may be large.
  std::optional<Case> sketched_;
};

}  // namespace tgauge::builtin
