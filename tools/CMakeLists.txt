add_executable(prove prove.cpp)
target_link_libraries(prove PRIVATE assay::assay)

# In other builds they are only compiled, so that they are kept up.
foreach(fuzzer fuzz_binary fuzz_manifest fuzz_ptx fuzz_server fuzz_text)
  if(CMAKE_BUILD_TYPE STREQUAL Fuzz)
    add_executable(${fuzzer} ${fuzzer}.cpp)
    target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${fuzzer} OBJECT ${fuzzer}.cpp)
  endif()
  target_link_libraries(${fuzzer} PRIVATE assay_report assay_capture)
endforeach()
