#include "targets/worker/serve.h"

/// Stands in for `tgauge worker`, so that the backends are tested without the command line.
int main(int argc, char** argv) { return tgauge::serve_worker(argc > 2 ? argv[2] : ""); }
