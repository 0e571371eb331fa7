#pragma once

#include <functional>
#include <string_view>

#include "targets/worker/frame.h"

namespace tgauge {

/// Gives the reply to one request.
using Responder = std::function<Frame(const Frame& request)>;

/// The body of any worker: answers requests until the parent hangs up. An `InputError` from `start`
/// tells the parent why it can't. Returns the process's exit status.
int serve_requests(const std::function<Responder()>& start);

/// The body of `tgauge worker`: runs cases until the parent hangs up. `target` is the name of a
/// linked target or a GPU target, or empty for the built-in pipeline on the CPU. Returns the
/// process's exit status.
int serve_worker(std::string_view target);

}  // namespace tgauge
