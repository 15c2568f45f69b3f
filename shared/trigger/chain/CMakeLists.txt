mdctrig_library(chain
  SOURCES batch.cpp condition_rows.cpp conditions.cpp conditions_csv.cpp drift_rows.cpp grid_layout.cpp
          host_batch.cpp screen.cpp
          reference/backend.cpp reference/condition.cpp reference/match.cpp reference/confirm.cpp reference/emit.cpp
          cpu/backend.cpp cpu/kernel.cpp cpu/network_tables.cpp cpu/plane_screen.cpp cpu/tables.cpp
          cuda/host_tables.cpp
  INSTALL backend.hpp batch.hpp batch_memory.hpp conditions.hpp host_device.hpp verdict.hpp
  PUBLIC mdctrig::event mdctrig::library PRIVATE PkgConfig::hwy)
set_source_files_properties(reference/match.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
# GCC would regroup chains of ANDs until they spill, and clear a few vectors with a slow string instruction.
set_source_files_properties(cpu/kernel.cpp PROPERTIES COMPILE_OPTIONS
  "$<$<CONFIG:Release>:-O3>;$<$<CXX_COMPILER_ID:GNU>:-fno-tree-reassoc;-fno-tree-loop-distribute-patterns>")

if(MDCTRIG_CUDA)
  target_sources(mdctrig_chain PRIVATE cuda/backend.cpp cuda/kernels.cu cuda/runtime.cpp)
  # Statically, so that one binary runs with and without a GPU.
  target_link_libraries(mdctrig_chain PRIVATE CUDA::cudart_static)
  # This only tells editors and linters the flags of the file that stands in for these.
  add_library(cuda_absent OBJECT EXCLUDE_FROM_ALL cuda/absent.cpp)
  target_link_libraries(cuda_absent PRIVATE mdctrig::chain)
else()
  target_sources(mdctrig_chain PRIVATE cuda/absent.cpp)
endif()
# Apart, so that a test can link the emulated device in their place.
set_source_files_properties(cuda/absent.cpp cuda/backend.cpp cuda/kernels.cu cuda/runtime.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
