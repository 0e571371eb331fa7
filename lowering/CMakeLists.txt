tgauge_library(lowering PUBLIC tgauge_ir)
