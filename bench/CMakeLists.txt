file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tgauge-bench ${sources})
target_link_libraries(tgauge-bench PRIVATE tgauge_fuzz tgauge_backends tgauge_legal_compiler)
