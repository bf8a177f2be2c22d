# One library a folder. A folder may use only the folders that it names here.
function(assay_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(assay_${name} STATIC ${sources})
  target_link_libraries(assay_${name} PUBLIC ${ARGN})
  # This saves a third of the time. The clang preset goes without, so that clang-tidy notices a missing include.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU OR CMAKE_BUILD_TYPE STREQUAL Fuzz)
    target_precompile_headers(assay_${name} PRIVATE
      <algorithm> <chrono> <filesystem> <functional> <map> <memory> <mutex> <set> <span> <variant> <fmt/format.h>
      $<$<IN_LIST:${name},cli$<SEMICOLON>report$<SEMICOLON>resources>:<nlohmann/json.hpp$<ANGLE-R>>)
  endif()
endfunction()

assay_library(support ${CRYPTO_LIBRARY} ${ZSTD_LIBRARY} ${LZ4_LIBRARY} ${GLIB_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(assay_support PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include;${PROJECT_SOURCE_DIR}/src>" $<INSTALL_INTERFACE:include>)
target_include_directories(assay_support SYSTEM PUBLIC "$<BUILD_INTERFACE:${FMT_INCLUDE_DIR};${XXHASH_INCLUDE_DIR}>")
target_include_directories(assay_support SYSTEM PRIVATE ${GLIB_INCLUDE_DIRS})
target_compile_features(assay_support PUBLIC cxx_std_20)
target_compile_definitions(assay_support PUBLIC ASSAY_VERSION="${PROJECT_VERSION}")

assay_library(number assay_support ${MPFR_LIBRARY} ${GMP_LIBRARY})
assay_library(runtime assay_support)
assay_library(io assay_number ${CSV_LIBRARY} $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
assay_library(isa assay_io assay_runtime ${SHADER_LIBRARIES})
target_include_directories(assay_isa SYSTEM PUBLIC "$<BUILD_INTERFACE:${SPIRV_INCLUDE_DIR};${VULKAN_INCLUDE_DIR}>")
assay_library(model assay_isa)
assay_library(backend assay_model)
assay_library(probe assay_io assay_isa)
assay_library(replay assay_io assay_isa)
assay_library(capture assay_replay assay_backend)
assay_library(resources assay_replay ${LUA_LIBRARY})
target_include_directories(assay_resources SYSTEM PRIVATE ${LUA_INCLUDE_DIR})
assay_library(report assay_probe assay_resources assay_capture)
assay_library(cli assay_report assay_backend CLI11::CLI11)

# g++ 12 warns falsely inside std::string here.
set_source_files_properties(io/npy_header.cpp isa/amdgpu/instruction.cpp report/timing_report.cpp
  PROPERTIES COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-Wno-array-bounds;-Wno-stringop-overread>")

# glslang is built without the type information that this check needs.
set_source_files_properties(isa/spirv/tools.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=vptr SKIP_PRECOMPILE_HEADERS ON)

file(GLOB semantics CONFIGURE_DEPENDS model/semantics/* model/recipe.* number/*)
set(evidence ${PROJECT_SOURCE_DIR}/data/hopper.evidence)
set(generated ${PROJECT_BINARY_DIR}/generated)
add_custom_command(OUTPUT ${generated}/built_evidence.hpp
  COMMAND ${CMAKE_COMMAND} -DSOURCES=${CMAKE_CURRENT_SOURCE_DIR} -DEVIDENCE=${evidence}
    -DOUTPUT=${generated}/built_evidence.hpp -P ${PROJECT_SOURCE_DIR}/cmake/EmbedEvidence.cmake
  DEPENDS ${evidence} ${semantics} ${PROJECT_SOURCE_DIR}/cmake/EmbedEvidence.cmake
  VERBATIM)
target_sources(assay_model PRIVATE ${generated}/built_evidence.hpp)
target_include_directories(assay_model PRIVATE ${generated})

# These hold the loops over lanes, which the compiler vectorises. Nothing reads errno or the exception flags.
foreach(library assay_number assay_model assay_probe)
  target_compile_options(${library} PRIVATE -fno-math-errno -fno-trapping-math
    $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:-fvect-cost-model=dynamic>)
endforeach()

add_library(assay_api INTERFACE)
target_link_libraries(assay_api INTERFACE assay_probe assay_backend)
add_library(assay::assay ALIAS assay_api)

# It goes into programs with any C++ library or none, so it brings its own and shows one symbol.
add_library(assay_injected MODULE capture/main.cpp)
target_link_libraries(assay_injected PRIVATE assay_capture)
target_link_options(assay_injected PRIVATE -s -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL,--gc-sections)
set(injected ${CMAKE_CURRENT_BINARY_DIR}/${CMAKE_SHARED_MODULE_PREFIX}assay_injected${CMAKE_SHARED_MODULE_SUFFIX})
set_source_files_properties(cli/injected_library.cpp PROPERTIES
  COMPILE_DEFINITIONS ASSAY_INJECTED_LIBRARY="${injected}" OBJECT_DEPENDS ${injected})

# The CUDA runtime's calls, as one library that any build system can link.
file(GLOB cudart_sources CONFIGURE_DEPENDS cudart/*.cpp)
add_library(assay_cudart SHARED ${cudart_sources})
add_library(assay::cudart ALIAS assay_cudart)
target_link_libraries(assay_cudart PRIVATE assay_backend)
target_link_options(assay_cudart PRIVATE LINKER:--exclude-libs,ALL)
target_include_directories(assay_cudart BEFORE INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/assay/cuda> $<INSTALL_INTERFACE:include/assay/cuda>)
set_target_properties(assay_cudart PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_executable(assay cli/main.cpp)
target_link_libraries(assay PRIVATE assay_cli)
if(NOT SKBUILD)
  add_dependencies(assay assay_cudart)
endif()
