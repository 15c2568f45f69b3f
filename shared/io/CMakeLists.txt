mdctrig_library(io SOURCES bytes.cpp csv.cpp csv_row.cpp file.cpp text.cpp
                PUBLIC Boost::headers fmt::fmt PRIVATE csv PkgConfig::xxhash Threads::Threads)
