# The programs, their shell completion and the manual.
include(GNUInstallDirs)
set(CMAKE_INSTALL_DOCDIR ${CMAKE_INSTALL_DATADIR}/doc/tensorgauge)

# LLVM may lie outside the loader's path.
set_target_properties(tgauge PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS tgauge)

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
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR} PATTERN build EXCLUDE)
