find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

add_subdirectory(fuzz)
add_subdirectory(shared)
add_subdirectory(shared/simulation)
