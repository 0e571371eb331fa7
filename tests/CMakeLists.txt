find_package(Catch2 REQUIRED)

add_library(tgauge_test_main STATIC support/main.cpp support/run_tests.cpp)
target_link_libraries(tgauge_test_main PUBLIC Catch2::Catch2)

# Makes one test program of tests/NAME, which tests the library of that name.
function(tgauge_tests name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE tgauge_test_main tgauge_${name} ${ARGN})
  target_compile_options(${name}_tests PRIVATE -O0)  # They compile in half the time.
  target_compile_definitions(${name}_tests PRIVATE CATCH_CONFIG_FAST_COMPILE)
  add_test(NAME ${name} COMMAND ${name}_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  add_dependencies(${name}_tests tgauge-builtin)
endfunction()

tgauge_tests(ir)
tgauge_tests(lowering)
tgauge_tests(check)
tgauge_tests(corpus)
tgauge_tests(reduce tgauge_fuzz)
tgauge_tests(triage)
tgauge_tests(reports)
tgauge_tests(fuzz tgauge_guided)
tgauge_tests(backends)
tgauge_tests(targets)
tgauge_tests(tune)
tgauge_tests(judge nlohmann_json::nlohmann_json)

# These also go into the bundle that runs them on a GPU.
add_library(tgauge_gpu ALIAS tgauge_check)
tgauge_tests(gpu)
include(cuda.cmake)

# A compiler that takes every freedom of a contract, for the property tests and the benchmarks.
file(GLOB legal_sources CONFIGURE_DEPENDS legal/*.cpp)
add_library(tgauge_legal_compiler STATIC ${legal_sources})
target_link_libraries(tgauge_legal_compiler PUBLIC tgauge_fuzz)
tgauge_tests(reference tgauge_legal_compiler)
