mdctrig_library(filter SOURCES compact.cpp conditioner.cpp conditions.cpp filter.cpp filter_file.cpp rule.cpp
                PUBLIC mdctrig::event mdctrig::match PRIVATE PkgConfig::hwy)
