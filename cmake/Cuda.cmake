# Turns MDCTRIG_CUDA off where there is no toolkit.
if(MDCTRIG_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
      set(CMAKE_CUDA_ARCHITECTURES 86 90) # A16 and H100, each with PTX for later GPUs
    endif()
    set(CMAKE_CUDA_STANDARD 20)
    set(CMAKE_CUDA_RUNTIME_LIBRARY None)
    enable_language(CUDA)
    # Debian 12's CMake is one patch release older than the one that learnt this flag.
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
    # The steps use std::span and other constexpr functions on the device.
    add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-lineinfo>")
    find_package(CUDAToolkit REQUIRED)
  else()
    set(MDCTRIG_CUDA OFF)
  endif()
endif()
message(STATUS "CUDA matcher: ${MDCTRIG_CUDA}")
