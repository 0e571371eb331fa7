#define CATCH_CONFIG_RUNNER
#include "tests/support/run_tests.h"

#include "tests/support/catch.h"

int tgauge::testing::run_tests(int argc, char** argv) { return Catch::Session().run(argc, argv); }
