#define CATCH_CONFIG_RUNNER
#include "tests/support/catch.h"

// NOLINTNEXTLINE(bugprone-exception-escape): ending the run is the right answer to one.
int main(int argc, char** argv) { return Catch::Session().run(argc, argv); }
