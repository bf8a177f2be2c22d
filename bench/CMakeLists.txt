add_executable(bench_gpu_floor gpu_floor.cpp)
target_link_libraries(bench_gpu_floor PRIVATE ${CMAKE_DL_LIBS})

foreach(name gpu_product gpu_runtime gpu_vulkan)
  add_executable(bench_${name} ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE assay::assay)
  add_dependencies(bench_${name} assay)
endforeach()

add_executable(bench_cpu_exp2f cpu_exp2f.cpp)
