# A separate project, which check.sh gives its sources.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)
find_package(assay 0.1 REQUIRED)

add_executable(manual manual.cpp)
target_link_libraries(manual PRIVATE assay::assay)

add_executable(two_ways two_ways.cpp)
target_compile_features(two_ways PRIVATE cxx_std_20)
target_link_libraries(two_ways PRIVATE assay::cudart Threads::Threads)
