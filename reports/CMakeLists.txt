tgauge_library(reports PUBLIC tgauge_corpus tgauge_reference PRIVATE nlohmann_json::nlohmann_json)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS html/style.css campaign/style.css contest/style.css
             model/style.css)
file(READ html/style.css page_style)
file(READ campaign/style.css campaign_style)
file(READ contest/style.css contest_style)
file(READ model/style.css model_style)
configure_file(html/style_sheets.cpp.in style_sheets.cpp @ONLY)
target_sources(tgauge_reports PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/style_sheets.cpp)
