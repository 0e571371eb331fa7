if(NOT SKBUILD AND NOT Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/.venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python)
endif()
find_package(Python 3.11 COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind 3.1 CONFIG HINTS ${Python_SITELIB})
if(NOT Python_FOUND OR NOT nanobind_FOUND)
  message(FATAL_ERROR "The Python module needs python3-dev and `pip install nanobind`. `./dev build` "
                      "installs both. Or leave it out with -DTGAUGE_BINDING=OFF.")
endif()
file(GLOB_RECURSE licence ${nanobind_DIR}/../../nanobind-*.dist-info/LICENSE)
set(nanobind_licence ${licence} PARENT_SCOPE)

# With nanobind's runtime in a package of its own, one wheel serves every Python from 3.11 on.
if(SKBUILD)
  set(runtime BACKEND_MODULE nanobind_backend)
endif()
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS NOMINSIZE ${runtime} ${sources})
if(TARGET nanobind-static)
  set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # Not ours to lint.
endif()
target_link_libraries(_core PRIVATE tgauge_check nlohmann_json::nlohmann_json)
# PyTorch and its like may be in the process, with other versions of our libraries.
target_link_options(_core PRIVATE -Wl,--exclude-libs,ALL)
set_target_properties(_core PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(tgauge_ir tgauge_reference tgauge_targets tgauge_check
                      PROPERTIES POSITION_INDEPENDENT_CODE ON)

# These links make the checkout's python/ folder work as an installed one does.
if(NOT SKBUILD)
  set(package ${PROJECT_SOURCE_DIR}/python/tgauge)
  add_custom_command(TARGET _core POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:_core> ${package}/$<TARGET_FILE_NAME:_core>
    COMMAND ${CMAKE_COMMAND} -E make_directory ${package}/bin
    COMMAND ${CMAKE_COMMAND} -E create_symlink ${PROJECT_BINARY_DIR}/tgauge ${package}/bin/tgauge)
  add_dependencies(tgauge _core)
endif()
