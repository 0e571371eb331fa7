tgauge_library(reduce PUBLIC tgauge_reference PRIVATE Threads::Threads)
