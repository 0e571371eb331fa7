#pragma once

namespace tgauge {

/// The body of `tgauge worker`: runs cases through the built-in pipeline until the parent hangs
/// up. Returns the process's exit status.
int serve_worker();

}  // namespace tgauge
