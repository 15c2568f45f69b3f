find_package(nlohmann_json REQUIRED)
mdctrig_library(evaluation
  SOURCES attribution.cpp bootstrap.cpp clusters.cpp display.cpp evaluation.cpp report_json.cpp report_text.cpp
  PUBLIC mdctrig::filter
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
# They run once, and would take longer to optimise than they will ever take to run.
set_source_files_properties(report_json.cpp report_text.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Og>)
