find_package(Boost 1.81 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Protobuf REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(Threads REQUIRED)

find_library(MPFR_LIBRARY mpfr REQUIRED)
find_library(GMP_LIBRARY gmp REQUIRED)
find_library(ONNX_PROTO_LIBRARY onnx_proto REQUIRED)
find_library(DIGEST_LIBRARY md REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)

# BLIS picks its kernels at run time. Its serial build starts no threads, and many may call it.
find_library(BLIS_LIBRARY blis REQUIRED)
find_path(BLIS_INCLUDE_DIR blis.h PATH_SUFFIXES blis-serial blis REQUIRED)

if(NOT TGAUGE_BUILTIN)
  return()
endif()
find_package(LLVM 22.1 CONFIG HINTS /usr/lib/llvm-22)
find_library(ISL_LIBRARY isl)
if(NOT LLVM_FOUND OR NOT ISL_LIBRARY)
  message(FATAL_ERROR "The built-in compiler needs LLVM 22 and isl. Install llvm-22-dev and libisl-dev, "
                      "or leave it out with -DTGAUGE_BUILTIN=OFF.")
endif()

# Debian's llvm-22-dev holds only a link to the library. Through that link, the program would get a
# search path into the development package, and dpkg-shlibdeps would at times miss libllvm22.
get_target_property(llvm_configurations LLVM IMPORTED_CONFIGURATIONS)
foreach(configuration ${llvm_configurations})
  get_target_property(llvm_library LLVM IMPORTED_LOCATION_${configuration})
  file(REAL_PATH ${llvm_library} llvm_library)
  set_target_properties(LLVM PROPERTIES IMPORTED_LOCATION_${configuration} ${llvm_library})
endforeach()
