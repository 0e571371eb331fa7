cmake_minimum_required(VERSION 3.25)

# pip uses no preset, so this chooses the presets' compiler for it.
if(SKBUILD AND NOT CMAKE_CXX_COMPILER)
  find_program(clang clang-22)
  if(clang)
    set(ENV{CC} clang-22)
    set(ENV{CXX} clang++-22)
  endif()
endif()

project(Tensorgauge VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Differential fuzzer and reducer for tensor compilers")

include(CMakeDependentOption)
option(TGAUGE_BUILTIN "Build the built-in compiler, which needs LLVM and isl" ON)
option(TGAUGE_STATIC_LLVM "Link LLVM into the built-in compiler" OFF)
option(TGAUGE_BINDING "Build the Python module, which needs nanobind" ON)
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
if(TGAUGE_BINDING)
  add_subdirectory(binding)
endif()

set(programs tgauge)
if(TGAUGE_BUILTIN)
  list(APPEND programs tgauge-builtin)
endif()
# A library, such as LLVM, may lie outside the loader's path.
set_target_properties(${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

# These are compiled in, so their notices go along.
function(install_notices folder)
  foreach(package libcli11-dev libfmt-dev libsqlitecpp-dev nlohmann-json3-dev)
    install(FILES /usr/share/doc/${package}/copyright RENAME ${package} OPTIONAL DESTINATION ${folder})
  endforeach()
endfunction()

if(SKBUILD)
  include(cmake/Wheel.cmake)
else()
  include(cmake/Install.cmake)
  include(cmake/CMakePackage.cmake)
  include(cmake/DebianPackage.cmake)
endif()

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
  add_subdirectory(examples/own_target)
endif()
