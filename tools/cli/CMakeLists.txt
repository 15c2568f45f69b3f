find_package(nlohmann_json REQUIRED)
add_executable(mdctrig
  calibrate.cpp
  convert.cpp
  display.cpp
  efficiency.cpp
  evaluate.cpp
  geometry.cpp
  info.cpp
  keygen.cpp
  library.cpp
  library_tune.cpp
  main.cpp
  match.cpp
  options.cpp
  receive.cpp
  send.cpp
  simulate.cpp
  status.cpp
  status_client.cpp
  status_view.cpp
  tap.cpp
)
target_link_libraries(mdctrig PRIVATE
  mdctrig::calibration
  mdctrig::evaluation
  mdctrig::filter
  mdctrig::link
  mdctrig::options
  mdctrig::recording
  mdctrig::simulation
  mdctrig::training
  nlohmann_json::nlohmann_json
  TBB::tbb
)
# These files only wire options to the libraries, and CLI11 is slow to optimise.
target_compile_options(mdctrig PRIVATE $<$<CONFIG:Release>:-Og>)
