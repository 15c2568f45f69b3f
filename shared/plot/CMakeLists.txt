find_package(nlohmann_json REQUIRED)
find_file(MDCTRIG_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED DOC "Chart.js 3 (libjs-chart.js)")

# A page carries its scripts with it, so the programs do too.
file(READ ${MDCTRIG_CHART_JS} chart_js)
file(READ page.js page_js)
file(READ page.html page_html)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${MDCTRIG_CHART_JS} page.js page.html)
configure_file(assets.hpp.in assets.hpp @ONLY)

mdctrig_library(plot SOURCES page.cpp PRIVATE fmt::fmt $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_include_directories(mdctrig_plot PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# It runs once, and would take longer to optimise than it will ever take to run.
target_compile_options(mdctrig_plot PRIVATE $<$<CONFIG:Release>:-Og> -Wno-overlength-strings)
