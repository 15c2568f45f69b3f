find_package(nlohmann_json REQUIRED)
mdctrig_library(evaluation
  SOURCES attribution.cpp clusters.cpp counter.cpp crossings.cpp curve.cpp display.cpp efficiency.cpp evaluation.cpp
          fates.cpp hit_counts.cpp menu_counter.cpp report_html.cpp report_json.cpp report_text.cpp text_table.cpp
          track_counter.cpp track_matching.cpp track_path.cpp track_report.cpp
  PUBLIC mdctrig::filter mdctrig::retention
  PRIVATE mdctrig::plot mdctrig::segments mdctrig::watch PkgConfig::hwy $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
set_source_files_properties(counter.cpp hit_counts.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
# They run once, and would take longer to optimise than they will ever take to run.
set_source_files_properties(efficiency.cpp menu_counter.cpp report_html.cpp report_json.cpp report_text.cpp track_report.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Og>)
