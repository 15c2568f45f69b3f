mdctrig_library(table_reading SOURCES array_table.cpp cell_index.cpp csv.cpp table_names.cpp table_row.cpp
                INSTALL array_values.hpp table.hpp
                PUBLIC mdctrig::io PRIVATE PkgConfig::hwy)
set_source_files_properties(array_table.cpp PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
# Highway compiles this file once for each instruction set, so it stays out of the unity build.
set_source_files_properties(cell_index.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
