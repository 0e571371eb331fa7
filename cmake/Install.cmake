# The programs, their shell completion and the manual.
include(GNUInstallDirs)
set(CMAKE_INSTALL_DOCDIR ${CMAKE_INSTALL_DATADIR}/doc/tensorgauge)

set(programs tgauge)
if(TGAUGE_BUILTIN)
  list(APPEND programs tgauge-builtin)
endif()
# A library, such as LLVM, may lie outside the loader's path.
set_target_properties(${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${programs})

# The launcher finds the driver by a relative path, so an installation may be moved.
function(write_launcher output program_folder driver_folder)
  file(RELATIVE_PATH driver_from_program ${program_folder} ${driver_folder})
  configure_file(python/tgauge_cluster/launcher.in ${output} @ONLY)
endfunction()

write_launcher(tgauge-cluster ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/python)
write_launcher(to-install/tgauge-cluster ${CMAKE_INSTALL_FULL_BINDIR}
               ${CMAKE_INSTALL_FULL_DATADIR}/tensorgauge/python)
install(PROGRAMS ${PROJECT_BINARY_DIR}/to-install/tgauge-cluster TYPE BIN)
install(DIRECTORY python/tgauge_cases python/tgauge_cluster
        DESTINATION ${CMAKE_INSTALL_DATADIR}/tensorgauge/python
        FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE)

install(FILES cli/completion/tgauge.bash RENAME tgauge
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES cli/completion/tgauge.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
# Debian's zsh looks in vendor-completions under /usr, and in site-functions elsewhere.
install(CODE "
  set(zsh_folder site-functions)
  if(CMAKE_INSTALL_PREFIX STREQUAL /usr AND EXISTS /etc/debian_version)
    set(zsh_folder vendor-completions)
  endif()")
install(FILES cli/completion/tgauge.zsh RENAME _tgauge
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/\${zsh_folder})

install(FILES LICENSE RENAME copyright DESTINATION ${CMAKE_INSTALL_DOCDIR})
# These are compiled in, so their notices go along.
foreach(package libcli11-dev libfmt-dev libsqlitecpp-dev nlohmann-json3-dev)
  install(FILES /usr/share/doc/${package}/copyright RENAME ${package} OPTIONAL
          DESTINATION ${CMAKE_INSTALL_DOCDIR}/third-party)
endforeach()
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR}
        PATTERN build EXCLUDE PATTERN __pycache__ EXCLUDE)
