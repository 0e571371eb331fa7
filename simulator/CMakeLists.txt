# It also goes into a shared library, the stand-in for the driver.
tgauge_library(simulator PUBLIC fmt::fmt)
set_target_properties(tgauge_simulator PROPERTIES POSITION_INDEPENDENT_CODE ON)
