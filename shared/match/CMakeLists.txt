mdctrig_library(match SOURCES batch.cpp choose_backend.cpp grid_layout.cpp host_batch.cpp outcome.cpp reference.cpp
                              screen.cpp cpu/backend.cpp cpu/kernel.cpp cpu/tables.cpp cuda/tables.cpp
                PUBLIC mdctrig::library PRIVATE PkgConfig::hwy)
set_source_files_properties(reference.cpp cpu/kernel.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

if(MDCTRIG_CUDA)
  target_sources(mdctrig_match PRIVATE cuda/backend.cpp cuda/kernels.cu cuda/runtime.cpp)
  # Statically, so that one binary runs with and without a GPU.
  target_link_libraries(mdctrig_match PRIVATE CUDA::cudart_static)
else()
  target_sources(mdctrig_match PRIVATE cuda/absent.cpp)
endif()
