foreach(tool list_forms prove)
  add_executable(${tool} ${tool}.cpp)
  target_link_libraries(${tool} PRIVATE assay::assay)
endforeach()
