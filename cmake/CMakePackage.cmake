# What `find_package(Tensorgauge)` gives another project.
include(CMakePackageConfigHelpers)

# A header joins this list only on purpose, since other projects then build on it.
set(public_headers
    targets/linked/target.h targets/results.h cli/command_line.h
    ir/base/dtype.h ir/base/files.h ir/base/shape.h ir/base/tensor.h ir/base/text.h
    ir/case/case.h ir/case/contract.h ir/case/schedule.h ir/case/verdict.h
    ir/graph/graph.h ir/onnx/export.h ir/ops/op.h ir/ops/op_id.h)

# A compiler is likely to have an "ir/" of its own, so the copies name each other "tensorgauge/...".
set(staged_headers ${PROJECT_BINARY_DIR}/include)
set(umbrella "#pragma once\n\n")
foreach(header ${public_headers})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REPLACE "#include \"" "#include \"tensorgauge/" text "${text}")
  file(CONFIGURE OUTPUT ${staged_headers}/tensorgauge/${header} CONTENT "@text@" @ONLY)
  string(APPEND umbrella "#include \"tensorgauge/${header}\"\n")
endforeach()
file(CONFIGURE OUTPUT ${staged_headers}/tensorgauge/tensorgauge.h CONTENT "@umbrella@" @ONLY)
foreach(header ${public_headers} tensorgauge.h)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${staged_headers}/tensorgauge/${header}
          DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tensorgauge/${folder})
endforeach()

# The same name inside this build.
add_library(Tensorgauge::Tensorgauge INTERFACE IMPORTED)
target_include_directories(Tensorgauge::Tensorgauge INTERFACE ${staged_headers})
target_link_libraries(Tensorgauge::Tensorgauge INTERFACE tgauge_cli)

# Appends to `archives` the static libraries that `target` is made of.
function(collect_archives target)
  get_target_property(links ${target} LINK_LIBRARIES)
  foreach(link ${links})
    if(TARGET ${link} AND NOT link IN_LIST archives)
      get_target_property(type ${link} TYPE)
      if(type STREQUAL STATIC_LIBRARY)
        list(APPEND archives ${link})
        collect_archives(${link})
      endif()
    endif()
  endforeach()
  return(PROPAGATE archives)
endfunction()

collect_archives(tgauge)
set(archive_folder ${CMAKE_INSTALL_LIBDIR}/tensorgauge)
foreach(archive ${archives})
  install(FILES $<TARGET_FILE:${archive}> RENAME lib${archive}.a DESTINATION ${archive_folder})
endforeach()

set(staged_config ${PROJECT_BINARY_DIR}/to-install/cmake)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Tensorgauge)
configure_package_config_file(cmake/TensorgaugeConfig.cmake.in ${staged_config}/TensorgaugeConfig.cmake
                              INSTALL_DESTINATION ${config_folder}
                              PATH_VARS archive_folder CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(${staged_config}/TensorgaugeConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion)

# The shared libraries are those that `tgauge` itself loads. Linking them by their sonames takes no
# development package, and leaves the other project's own find_package calls alone.
install(CODE "set(readelf [[${CMAKE_READELF}]])
              set(program [[$<TARGET_FILE:tgauge>]])
              set(output [[${staged_config}/TensorgaugeSonames.cmake]])")
install(SCRIPT cmake/WriteSonames.cmake)
install(DIRECTORY ${staged_config}/ DESTINATION ${config_folder})
