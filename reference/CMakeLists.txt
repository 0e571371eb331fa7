tgauge_library(reference PUBLIC tgauge_ir PRIVATE Boost::headers ${MPFR_LIBRARY} ${GMP_LIBRARY})
