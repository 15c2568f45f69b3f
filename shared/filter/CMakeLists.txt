mdctrig_library(filter SOURCES choose_backend.cpp decisions.cpp filter.cpp filter_file.cpp frame_writer.cpp
                               range_check.cpp rule.cpp
                PUBLIC mdctrig::chain PRIVATE TBB::tbb)
