mdctrig_library(filter SOURCES choose_backend.cpp decisions.cpp filter.cpp filter_file.cpp forward.cpp
                               frame_writer.cpp range_check.cpp rule.cpp track_stage.cpp
                INSTALL choose_backend.hpp decisions.hpp filter.hpp forward.hpp frame_writer.hpp range_check.hpp
                        rule.hpp statistics.hpp track_stage.hpp
                PUBLIC mdctrig::chain mdctrig::menu mdctrig::tracking PRIVATE TBB::tbb)
# Apart, so that only the programs which call it link TBB. The Python package must not: see its CMakeLists.txt.
set_source_files_properties(filter_file.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
