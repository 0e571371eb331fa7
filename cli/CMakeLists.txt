file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(tgauge ${sources})
target_link_libraries(tgauge PRIVATE tgauge_fuzz tgauge_tune tgauge_reports CLI11::CLI11 nlohmann_json::nlohmann_json)
