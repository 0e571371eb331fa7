cmake_minimum_required(VERSION 3.16)
project(ToyCompiler LANGUAGES CXX)

if(NOT TARGET Tensorgauge::Tensorgauge)
  find_package(Tensorgauge 0.1 REQUIRED)
endif()

add_executable(toygauge main.cpp toy_compiler.cpp)
target_link_libraries(toygauge PRIVATE Tensorgauge::Tensorgauge)
