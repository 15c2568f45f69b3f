mdctrig_library(filter SOURCES compact.cpp conditioner.cpp conditions.cpp filter.cpp filter_file.cpp packer.cpp
                               rule.cpp unpacker.cpp
                PUBLIC mdctrig::event mdctrig::match PRIVATE PkgConfig::hwy TBB::tbb)
set_source_files_properties(conditioner.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-funroll-loops>)
