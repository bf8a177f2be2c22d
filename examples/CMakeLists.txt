add_executable(runtime_tour runtime_tour.cpp)
target_link_libraries(runtime_tour PRIVATE assay::assay)

# One source file, against assay's runtime and, where the toolkit is installed, against NVIDIA's.
add_executable(two_ways_assay two_ways.cpp)
target_link_libraries(two_ways_assay PRIVATE assay::cudart Threads::Threads)

find_path(CUDART_INCLUDE_DIR driver_types.h HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
find_library(CUDART_LIBRARY cudart_static HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES lib64 lib)
if(CUDART_INCLUDE_DIR AND CUDART_LIBRARY)
  file(STRINGS ${CUDART_INCLUDE_DIR}/cuda_runtime_api.h has_libraries REGEX "cudaLibraryLoadData")
  if(has_libraries)
    add_executable(two_ways_nvidia two_ways.cpp)
    target_include_directories(two_ways_nvidia SYSTEM PRIVATE ${CUDART_INCLUDE_DIR})
    target_link_libraries(two_ways_nvidia PRIVATE ${CUDART_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS} rt)
  endif()
endif()
