# `cpack --config build/CPackConfig.cmake` writes build/tensorgauge_VERSION_ARCH.deb.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME tensorgauge)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The Tensorgauge authors" CACHE STRING "The package's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION
"Tensorgauge generates legal tensor programs, computes the results that a
numeric contract permits, runs the programs through a compiler, and shrinks
whatever falls outside them. The package holds the tgauge program, its cluster
driver, and the libraries with which a C++ compiler becomes a target.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "bubblewrap (>= 0.8), python3 (>= 3.11), python3-numpy")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, cmake, mlir-22-tools, python3-venv")

include(CPack)
