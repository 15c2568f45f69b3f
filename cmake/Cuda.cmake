# Finds nvcc and a host compiler for it. Turns MDCTRIG_CUDA off where there is no toolkit, or one too old for C++20.

# Sets CMAKE_CUDA_COMPILER and CMAKE_CUDA_HOST_COMPILER, or fails. Each nvcc refuses GCC releases newer than
# itself, so it may need an older host compiler than the project's.
function(find_cuda_host_compiler nvcc)
  set(named ${CMAKE_CUDA_HOST_COMPILER} $ENV{CUDAHOSTCXX})
  set(candidates $ENV{NVCC_CCBIN} ${CMAKE_CXX_COMPILER} g++-15 g++-14 g++-13 g++-12 /usr/bin/g++)
  if(named)
    list(GET named -1 candidates)
  endif()
  file(WRITE ${PROJECT_BINARY_DIR}/CMakeFiles/host_compiler.cu "#include <span>\n")
  foreach(candidate IN LISTS candidates)
    unset(host)
    find_program(host ${candidate} NO_CACHE)
    if(NOT host)
      continue()
    endif()
    execute_process(COMMAND ${nvcc} -ccbin ${host} -std=c++20 -E host_compiler.cu
                    WORKING_DIRECTORY ${PROJECT_BINARY_DIR}/CMakeFiles RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE why)
    if(NOT failed)
      set(CMAKE_CUDA_COMPILER ${nvcc} CACHE FILEPATH "nvcc" FORCE)
      set(CMAKE_CUDA_HOST_COMPILER ${host} CACHE FILEPATH "The compiler that nvcc uses for host code" FORCE)
      return()
    endif()
    string(APPEND tried " ${host}")
  endforeach()
  message(FATAL_ERROR "${nvcc} takes none of these host compilers:${tried}. Set CUDAHOSTCXX to a g++ that it takes, "
                      "or configure with -DMDCTRIG_CUDA=OFF to build without CUDA. It says:\n${why}")
endfunction()

unset(MDCTRIG_CUDA_TOOLKIT CACHE)
if(MDCTRIG_CUDA)
  find_program(nvcc NAMES ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX} nvcc NO_CACHE)
  if(nvcc)
    execute_process(COMMAND ${nvcc} --version OUTPUT_VARIABLE nvcc_says)
  endif()
  if(NOT nvcc)
    message(STATUS "Building without CUDA: no nvcc is on the PATH")
    set(MDCTRIG_CUDA OFF)
  elseif(nvcc_says MATCHES "release ([0-9]+\\.[0-9]+)" AND CMAKE_MATCH_1 VERSION_LESS 12.0)
    message(STATUS "Building without CUDA: ${nvcc} is of CUDA ${CMAKE_MATCH_1}, and mdctrig needs 12.0 or later")
    set(MDCTRIG_CUDA OFF)
  endif()
endif()

if(MDCTRIG_CUDA)
  find_cuda_host_compiler(${nvcc})
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    # T4; A100 and A30; A16 and L4; H100. Each comes with PTX, for later GPUs.
    set(CMAKE_CUDA_ARCHITECTURES 75 80 86 90)
  endif()
  set(CMAKE_CUDA_STANDARD 20)  # shared/trigger/chain/cuda/kernels.hpp says why.
  set(CMAKE_CUDA_RUNTIME_LIBRARY None)
  enable_language(CUDA)
  # The project's C++ compiler does the linking, and must not pick up the older C++ library of nvcc's host
  # compiler.
  set(CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES "")
  # The stages use std::span and other constexpr functions on the device.
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-lineinfo>")
  find_package(CUDAToolkit REQUIRED)
  # Records the toolkit's folder for the scripts. They cannot derive it from the nvcc on the PATH, which may
  # be a link or a wrapper.
  file(REAL_PATH ${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT} toolkit)
  set(MDCTRIG_CUDA_TOOLKIT ${toolkit} CACHE INTERNAL "")
endif()
message(STATUS "CUDA backend: ${MDCTRIG_CUDA}")
