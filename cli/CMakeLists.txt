tgauge_library(cli PRIVATE tgauge_fuzz tgauge_tune tgauge_judge tgauge_reports CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(tgauge main.cpp)
target_link_libraries(tgauge PRIVATE tgauge_cli)

# The same program for a machine without LLVM.
add_executable(tgauge-standalone EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(tgauge-standalone PRIVATE tgauge_cli)
set_target_properties(tgauge-standalone PROPERTIES STATIC_LLVM ON)
target_link_options(tgauge-standalone PRIVATE -Wl,--gc-sections)
