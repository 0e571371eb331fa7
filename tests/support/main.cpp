#include "tests/support/run_tests.h"

int main(int argc, char** argv) { return tgauge::testing::run_tests(argc, argv); }
