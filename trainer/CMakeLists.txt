# A directory of its own keeps the flags and variables that LibTorch's package sets from every other target.
add_subdirectory(paper)

add_library(mdctrig_trainer STATIC
  augment.cpp baselines.cpp conditioned.cpp segments.cpp paper/fit.cpp
  confirm/examples.cpp confirm/fit.cpp confirm/learner.cpp confirm/pass.cpp
  refine/goals.cpp refine/objective.cpp refine/refine.cpp refine/search.cpp refine/strip.cpp)
target_include_directories(mdctrig_trainer PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(mdctrig_trainer PUBLIC mdctrig::training mdctrig::simulation TBB::tbb PRIVATE mdctrig_model)
# The search lives in these two files' loops, which need vectorising and a population count.
set_source_files_properties(refine/objective.cpp refine/strip.cpp PROPERTIES COMPILE_OPTIONS
  "$<$<CONFIG:Release>:-O3>;$<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-march=x86-64-v2>")
# Its vectors are wider than the baseline's, but never cross a call.
set_source_files_properties(confirm/pass.cpp PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>;-Wno-psabi")

add_executable(mdctrig-train main.cpp options.cpp train.cpp)
target_link_libraries(mdctrig-train PRIVATE mdctrig_trainer mdctrig::options)
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS -O0)  # Runs once, and compiles slowly.
set_target_properties(mdctrig-train PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
