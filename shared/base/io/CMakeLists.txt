mdctrig_library(io SOURCES append_file.cpp atomic_file.cpp bytes.cpp file.cpp text.cpp
                INSTALL bytes.hpp error.hpp file.hpp
                PUBLIC Boost::headers fmt::fmt$<$<BOOL:${SKBUILD}>:-header-only>
                PRIVATE PkgConfig::xxhash)
# bytes.cpp may get a compile definition of its own below, so it stays out of the unity build.
set_source_files_properties(bytes.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# xxHash's run-time dispatcher is a build option, which Debian enables and conda-forge does not.
include(CheckCXXSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::xxhash)
check_cxx_symbol_exists(XXH3_64bits_dispatch xxh_x86dispatch.h MDCTRIG_XXHASH_DISPATCHES)
if(MDCTRIG_XXHASH_DISPATCHES)
  set_source_files_properties(bytes.cpp PROPERTIES COMPILE_DEFINITIONS MDCTRIG_XXHASH_DISPATCHES)
endif()
