#pragma once

namespace tgauge::testing {

/// For a test program that has a `main` of its own.
int run_tests(int argc, char** argv);

}  // namespace tgauge::testing
