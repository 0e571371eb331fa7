tgauge_library(lowering PUBLIC tgauge_ir PRIVATE ${ISL_LIBRARY})
