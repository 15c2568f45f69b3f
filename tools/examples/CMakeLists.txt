# A project of its own, built against an installed mdctrig:
#   cmake -S tools/examples -B /tmp/examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build /tmp/examples
cmake_minimum_required(VERSION 4.4)
project(mdctrig_examples LANGUAGES CXX)

find_package(mdctrig 1 REQUIRED)

add_executable(producer producer.cpp)
target_link_libraries(producer PRIVATE mdctrig::link)

add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE mdctrig::link)

add_executable(in_process in_process.cpp)
target_link_libraries(in_process PRIVATE mdctrig::filter)
