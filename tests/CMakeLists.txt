find_package(Catch2 REQUIRED)

add_library(tgauge_test_main STATIC support/main.cpp)
target_link_libraries(tgauge_test_main PUBLIC Catch2::Catch2)

# Makes one test program of tests/NAME, which tests the library of that name.
function(tgauge_tests name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE tgauge_test_main tgauge_${name} ${ARGN})
  target_compile_options(${name}_tests PRIVATE -O0)  # They compile in half the time.
  target_compile_definitions(${name}_tests PRIVATE CATCH_CONFIG_FAST_COMPILE)
  add_test(NAME ${name} COMMAND ${name}_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  # Built-in targets run in a `tgauge` process.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT TGAUGE=${PROJECT_BINARY_DIR}/tgauge)
endfunction()

tgauge_tests(ir)
tgauge_tests(lowering)
tgauge_tests(check)
tgauge_tests(corpus)
tgauge_tests(reports)
tgauge_tests(fuzz)

tgauge_tests(backends tgauge_lowering)
add_executable(backends_worker backends_worker/main.cpp)
target_link_libraries(backends_worker PRIVATE tgauge_backends)
target_compile_definitions(backends_tests PRIVATE BACKENDS_WORKER="$<TARGET_FILE:backends_worker>")
target_include_directories(backends_tests SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
add_dependencies(backends_tests backends_worker)

# These also go into the bundle that runs them on a GPU.
add_library(tgauge_gpu ALIAS tgauge_check)
tgauge_tests(gpu)
include(cuda.cmake)

# A compiler that takes every freedom of a contract, for the property tests and the benchmarks.
file(GLOB legal_sources CONFIGURE_DEPENDS legal/*.cpp)
add_library(tgauge_legal_compiler STATIC ${legal_sources})
target_link_libraries(tgauge_legal_compiler PUBLIC tgauge_fuzz)
tgauge_tests(reference tgauge_legal_compiler)
