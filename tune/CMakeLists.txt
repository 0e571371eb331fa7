tgauge_library(tune PUBLIC tgauge_check)
