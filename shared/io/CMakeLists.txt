mdctrig_library(io SOURCES append_file.cpp array_table.cpp atomic_file.cpp bytes.cpp cell_index.cpp csv.cpp file.cpp
                           table_names.cpp table_row.cpp text.cpp
                PUBLIC Boost::headers fmt::fmt$<$<BOOL:${SKBUILD}>:-header-only>
                PRIVATE PkgConfig::hwy PkgConfig::xxhash)
set_source_files_properties(array_table.cpp PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
# Highway compiles the first once for each instruction set, and the second may have a definition of its own.
set_source_files_properties(cell_index.cpp bytes.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# xxHash's dispatcher is an option of its own build, which Debian takes and conda-forge does not.
include(CheckCXXSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::xxhash)
check_cxx_symbol_exists(XXH3_64bits_dispatch xxh_x86dispatch.h MDCTRIG_XXHASH_DISPATCHES)
if(MDCTRIG_XXHASH_DISPATCHES)
  set_source_files_properties(bytes.cpp PROPERTIES COMPILE_DEFINITIONS MDCTRIG_XXHASH_DISPATCHES)
endif()
