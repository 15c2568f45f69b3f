mdctrig_test(daemon SOURCES daemon_test.cpp LINK mdctrig_daemon)

# The real daemon on a backend that fails on demand, for the tests in tests/system.
add_executable(faulty-mdctrigd faulty_daemon.cpp)
target_include_directories(faulty-mdctrigd PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(faulty-mdctrigd PRIVATE mdctrig_daemon)
set_target_properties(faulty-mdctrigd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
if(MDCTRIG_CUDA)
  target_sources(faulty-mdctrigd PRIVATE break_device.cu)
  target_compile_definitions(faulty-mdctrigd PRIVATE MDCTRIG_CUDA)
  target_link_libraries(faulty-mdctrigd PRIVATE CUDA::cudart_static)
endif()

# The same with the emulated device in place of a GPU.
add_executable(emulated-mdctrigd faulty_daemon.cpp)
emulate_kernels(emulated-mdctrigd ${PROJECT_SOURCE_DIR}/shared/trigger/chain/cuda/kernels.cu break_device.cu)
target_compile_definitions(emulated-mdctrigd PRIVATE MDCTRIG_CUDA)
target_link_libraries(emulated-mdctrigd PRIVATE mdctrig_daemon)
set_target_properties(emulated-mdctrigd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
