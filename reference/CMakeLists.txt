tgauge_library(reference PUBLIC tgauge_ir PRIVATE Boost::headers ${MPFR_LIBRARY} ${GMP_LIBRARY}
               ${BLIS_LIBRARY} Threads::Threads)
target_include_directories(tgauge_reference SYSTEM PRIVATE ${BLIS_INCLUDE_DIR})
# A square root that may set errno keeps its loop from being vectorised.
target_compile_options(tgauge_reference PRIVATE -fno-math-errno)
