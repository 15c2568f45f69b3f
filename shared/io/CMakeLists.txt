mdctrig_library(io SOURCES append_file.cpp array_table.cpp atomic_file.cpp bytes.cpp cell_index.cpp csv.cpp file.cpp
                           table_names.cpp table_row.cpp text.cpp
                PUBLIC Boost::headers fmt::fmt PRIVATE PkgConfig::hwy PkgConfig::xxhash)
