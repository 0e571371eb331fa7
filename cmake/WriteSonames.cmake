# Runs while installing: lists in `output` the shared libraries that `program` needs.
cmake_policy(VERSION 3.25)
execute_process(COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C ${readelf} --dynamic ${program}
                OUTPUT_VARIABLE section COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "Shared library: \\[[^]]+]" sonames "${section}")
list(TRANSFORM sonames REPLACE "^Shared library: .(.+).$" "\\1")
# The compiler adds these itself.
list(FILTER sonames EXCLUDE REGEX "^lib(c|m|gcc_s|stdc\\+\\+)\\.")
file(CONFIGURE OUTPUT ${output} CONTENT "set(_tensorgauge_sonames @sonames@)\n" @ONLY)
