#include "backends/worker/serve.h"

/// Stands in for `tgauge worker`, so that the backends are tested without the command line.
int main() { return tgauge::serve_worker(); }
