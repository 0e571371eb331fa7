cmake_minimum_required(VERSION 3.25)
project(Tensorgauge VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Differential fuzzer and reducer for tensor compilers")

include(CMakeDependentOption)
option(TGAUGE_BUILTIN "Build the built-in compiler, which needs LLVM and isl" ON)
cmake_dependent_option(BUILD_TESTING "Build the tests, the benchmarks and the example" ON TGAUGE_BUILTIN OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_program(CCACHE ccache)
if(CCACHE)
  # Relative paths let checkouts in different folders share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

include(cmake/Dependencies.cmake)

# The reference's error-free transformations break if the compiler fuses a multiply and an add.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wno-missing-field-initializers)
add_link_options(-Wl,--as-needed)
include_directories(${PROJECT_SOURCE_DIR})

# Makes the current folder, with its subfolders, one library. That leaves out a program's main.cpp,
# and the libFuzzer entries, which fuzz/guided/ builds.
function(tgauge_library name)
  file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "^(guided|entries)/|(^|/)main\\.cpp$")
  add_library(tgauge_${name} STATIC ${sources})
  target_link_libraries(tgauge_${name} ${ARGN})
endfunction()

add_subdirectory(ir)
add_subdirectory(reference)
add_subdirectory(targets)
if(TGAUGE_BUILTIN)
  add_subdirectory(lowering)
  add_subdirectory(simulator)
  add_subdirectory(backends)
endif()
add_subdirectory(check)
add_subdirectory(corpus)
add_subdirectory(reduce)
add_subdirectory(triage)
add_subdirectory(reports)
add_subdirectory(fuzz)
add_subdirectory(tune)
add_subdirectory(judge)
add_subdirectory(cli)

include(cmake/Install.cmake)
include(cmake/CMakePackage.cmake)
include(cmake/DebianPackage.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
  add_subdirectory(examples/own_target)
endif()
