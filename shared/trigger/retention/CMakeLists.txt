mdctrig_library(retention SOURCES assured.cpp scored_hits.cpp shared_background.cpp tally.cpp PUBLIC mdctrig::chain)
set_source_files_properties(scored_hits.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
