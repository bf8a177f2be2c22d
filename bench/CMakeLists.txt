add_executable(bench_gpu_floor gpu_floor.cpp)
target_link_libraries(bench_gpu_floor PRIVATE ${CMAKE_DL_LIBS})

add_executable(bench_gpu_product gpu_product.cpp)
target_link_libraries(bench_gpu_product PRIVATE assay::assay)
add_dependencies(bench_gpu_product assay)

add_executable(bench_cpu_exp2f cpu_exp2f.cpp)
