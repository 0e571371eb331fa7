tgauge_library(reference PUBLIC tgauge_ir PRIVATE Boost::headers ${MPFR_LIBRARY} ${GMP_LIBRARY}
               ${BLIS_LIBRARY} Threads::Threads)
target_include_directories(tgauge_reference SYSTEM PRIVATE ${BLIS_INCLUDE_DIR})
