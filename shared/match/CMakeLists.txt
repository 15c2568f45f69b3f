mdctrig_library(match SOURCES batch.cpp choose_backend.cpp grid_layout.cpp host_batch.cpp outcome.cpp reference.cpp
                              screen.cpp cpu/backend.cpp cpu/kernel.cpp cpu/tables.cpp cuda/absent.cpp
                PUBLIC mdctrig::library PRIVATE PkgConfig::hwy)
set_source_files_properties(reference.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
