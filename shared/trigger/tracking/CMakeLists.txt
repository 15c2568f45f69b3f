mdctrig_library(tracking SOURCES kernel.cpp tables.cpp track_helix.cpp tracker.cpp
                INSTALL limits.hpp track_helix.hpp tracker.hpp
                PUBLIC mdctrig::event PRIVATE PkgConfig::hwy)
# A fused multiply-add rounds once, so instruction sets that have it would give other tracks than those that lack it.
target_compile_options(mdctrig_tracking PRIVATE -ffp-contract=off -fno-math-errno)
set_source_files_properties(kernel.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
