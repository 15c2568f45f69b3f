mdctrig_library(filter SOURCES compact.cpp conditioner.cpp conditions.cpp filter.cpp filter_file.cpp packer.cpp
                               rule.cpp unpacker.cpp
                PUBLIC mdctrig::event mdctrig::match PRIVATE PkgConfig::hwy)
