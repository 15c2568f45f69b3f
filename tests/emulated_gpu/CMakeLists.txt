# A GPU made of fibers, on which the kernels' own source runs. It needs no CUDA Toolkit. A program that links
# `emulated_gpu` and emulates kernels.cu has this device behind `cuda_backend`.
find_package(Boost CONFIG REQUIRED COMPONENTS context)

set(cuda ${PROJECT_SOURCE_DIR}/shared/trigger/chain/cuda)
add_library(emulated_gpu OBJECT runtime.cpp threads.cpp ${cuda}/backend.cpp ${cuda}/runtime.cpp)
target_include_directories(emulated_gpu SYSTEM PUBLIC include)
target_include_directories(emulated_gpu PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(emulated_gpu PUBLIC mdctrig::chain Boost::context)
set_source_files_properties(threads.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")

# emulate_kernels(TARGET FILE.cu...) compiles these files into TARGET as C++, for the emulated device.
function(emulate_kernels target)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/as_cpp.sed)
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source FILENAME name)
    set(rewritten ${CMAKE_CURRENT_BINARY_DIR}/${target}-${name}.cc)
    add_custom_command(OUTPUT ${rewritten} DEPENDS ${source} ${script} VERBATIM
                       COMMAND sed -E -e "1i #line 1 \"${source}\"" -f ${script} ${source} > ${rewritten})
    target_sources(${target} PRIVATE ${rewritten})
    # A GPU stops at a load that is not aligned. Kernels read words as bytes and as vectors, as nvcc allows.
    set_source_files_properties(${rewritten} PROPERTIES COMPILE_OPTIONS
      "-include;cuda_runtime.h;-O1;-g1;-fsanitize=alignment;-fsanitize-trap=alignment;-fno-strict-aliasing;-Wno-unknown-pragmas")
  endforeach()
  target_link_libraries(${target} PRIVATE emulated_gpu)
endfunction()

# The backends' common suite, and tests that the emulated device catches faults.
mdctrig_test(emulated_gpu LINK chain_suite PREFIX emulated. FILTER "*/gpu:EmulatedGpu.*:EmulatedBackend.*"
             SOURCES backend_test.cpp ENVIRONMENT MDCTRIG_REQUIRE_GPU=1)
emulate_kernels(emulated_gpu_test ${cuda}/kernels.cu faults_test.cu)
# Races show only under ThreadSanitizer, so the kernels are built with it wherever no other sanitizer forbids that.
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  target_compile_options(emulated_gpu_test PRIVATE -fsanitize=thread)
  target_link_options(emulated_gpu_test PRIVATE -fsanitize=thread)
endif()
