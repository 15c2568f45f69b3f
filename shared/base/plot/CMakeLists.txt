find_package(nlohmann_json REQUIRED)
find_file(MDCTRIG_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED DOC "Chart.js 3 (libjs-chart.js)")

mdctrig_library(plot SOURCES page.cpp PRIVATE fmt::fmt $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_compile_definitions(mdctrig_plot PRIVATE MDCTRIG_CHART_JS="${MDCTRIG_CHART_JS}")
# This code runs once per report, so optimising it would cost more build time than it saves.
target_compile_options(mdctrig_plot PRIVATE $<$<CONFIG:Release>:-Og>)
