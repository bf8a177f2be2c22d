foreach(tool list_forms prove)
  add_executable(${tool} ${tool}.cpp)
  target_link_libraries(${tool} PRIVATE assay::assay)
endforeach()

# In other builds it is only compiled, so that it is kept up.
if(CMAKE_BUILD_TYPE STREQUAL Fuzz)
  add_executable(fuzz_server fuzz_server.cpp)
  target_link_options(fuzz_server PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzz_server OBJECT fuzz_server.cpp)
endif()
target_link_libraries(fuzz_server PRIVATE assay_backend)
