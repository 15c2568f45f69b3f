find_package(Torch REQUIRED)

add_library(mdctrig_model STATIC model.cpp ../confirm/model.cpp)
target_link_libraries(mdctrig_model PRIVATE torch)
# clang-tidy can parse LibTorch 1 only as C++17, and recent releases need C++20.
if(Torch_VERSION VERSION_LESS 2)
  set_target_properties(mdctrig_model PROPERTIES CXX_STANDARD 17)
endif()
