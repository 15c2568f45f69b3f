add_executable(mdctrig
  convert.cpp
  display.cpp
  evaluate.cpp
  library.cpp
  main.cpp
  match.cpp
  options.cpp
  simulate.cpp
)
target_link_libraries(mdctrig PRIVATE
  mdctrig::evaluation
  mdctrig::filter
  mdctrig::simulation
)
# These files only wire options to the libraries, and CLI11 is slow to optimise.
target_compile_options(mdctrig PRIVATE $<$<CONFIG:Release>:-Og>)
