mdctrig_library(match SOURCES batch.cpp choose_backend.cpp host_batch.cpp outcome.cpp reference.cpp
                              cpu/backend.cpp cuda/absent.cpp
                PUBLIC mdctrig::library PRIVATE PkgConfig::hwy)
# Highway 1.0 offers its newest AVX-512 target only on request.
target_compile_definitions(mdctrig_match PRIVATE HWY_WANT_AVX3_DL)
set_source_files_properties(reference.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
