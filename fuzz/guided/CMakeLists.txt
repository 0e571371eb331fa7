option(TGAUGE_LIBFUZZER "Link the entries with libFuzzer, and not with a main that replays files" OFF)

tgauge_library(guided PUBLIC tgauge_fuzz tgauge_backends PRIVATE nlohmann_json::nlohmann_json)

# Compiles the FOLDERS again, with FLAGS. A program takes these objects in place of the libraries'
# own, so each entry is guided by just the code that it is for.
function(instrumented_copy name library)
  cmake_parse_arguments(PARSE_ARGV 2 copy "" "" "FOLDERS;FLAGS")
  list(TRANSFORM copy_FOLDERS REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0/*.cpp")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${copy_FOLDERS})
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${sources})
  target_compile_options(${name} PRIVATE ${copy_FLAGS})
  target_compile_definitions(${name} PRIVATE $<TARGET_PROPERTY:${library},COMPILE_DEFINITIONS>)
  target_include_directories(${name} PRIVATE $<TARGET_PROPERTY:${library},INCLUDE_DIRECTORIES>)
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

foreach(name differential json onnx ptx)
  add_executable(fuzz-${name} entries/${name}.cpp)
  target_link_libraries(fuzz-${name} PRIVATE tgauge_guided)
endforeach()

add_library(allocation_limit OBJECT entries/support/allocation_limit.cpp)
foreach(name json onnx ptx)
  target_link_libraries(fuzz-${name} PRIVATE allocation_limit)
endforeach()

if(TGAUGE_LIBFUZZER)
  set(guidance -fsanitize=fuzzer-no-link)
  target_compile_options(tgauge_lowering PRIVATE ${guidance})
  instrumented_copy(guided_graphs tgauge_ir FOLDERS ir/graph ir/ops FLAGS ${guidance})
  instrumented_copy(guided_json tgauge_ir FOLDERS ir/json FLAGS ${guidance})
  instrumented_copy(guided_onnx tgauge_ir FOLDERS ir/onnx FLAGS ${guidance})
  instrumented_copy(guided_ptx tgauge_simulator FOLDERS simulator FLAGS ${guidance})
  target_link_libraries(fuzz-json PRIVATE guided_json guided_graphs)
  target_link_libraries(fuzz-onnx PRIVATE guided_onnx guided_graphs)
  target_link_libraries(fuzz-ptx PRIVATE guided_ptx)
  foreach(name differential json onnx ptx)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  endforeach()
  return()
endif()

add_library(replay_main OBJECT entries/support/replay_main.cpp)
target_link_libraries(replay_main PRIVATE tgauge_ir)
foreach(name differential json onnx ptx)
  target_link_libraries(fuzz-${name} PRIVATE replay_main)
endforeach()

# For `./dev bench guided`: both kinds of fuzzing without sanitizers, over one lowering that counts
# its lines. The counts are kept in the file, since workers are killed.
set(line_counts -fprofile-instr-generate -fprofile-continuous)
instrumented_copy(measured_lowering tgauge_lowering FOLDERS lowering
                  FLAGS -fsanitize=fuzzer-no-link ${line_counts} -fcoverage-mapping)
add_executable(measured-guided EXCLUDE_FROM_ALL entries/differential.cpp)
target_link_libraries(measured-guided PRIVATE measured_lowering tgauge_guided)
target_link_options(measured-guided PRIVATE ${line_counts} -fsanitize=fuzzer)
set_target_properties(measured-guided PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# A `tgauge` starts the worker that lies beside it, so this pair has a folder of its own.
add_executable(measured-builtin EXCLUDE_FROM_ALL)
target_link_libraries(measured-builtin PRIVATE measured_lowering builtin_main)
target_link_options(measured-builtin PRIVATE ${line_counts} -fsanitize=fuzzer-no-link)
set_target_properties(measured-builtin PROPERTIES
  OUTPUT_NAME tgauge-builtin RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/measured-seeded)
add_custom_target(measured DEPENDS measured-guided measured-builtin
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:tgauge> $<TARGET_FILE_DIR:measured-builtin>)
