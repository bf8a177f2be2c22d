# Small libraries are linked statically, so that the program needs only the C and C++ runtimes to start.
find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_path(FMT_INCLUDE_DIR fmt/format.h REQUIRED)
find_library(MPFR_LIBRARY NAMES libmpfr.a mpfr REQUIRED)
find_library(GMP_LIBRARY NAMES libgmp.a gmp REQUIRED)
find_library(CRYPTO_LIBRARY NAMES libcrypto.a crypto REQUIRED)
find_library(ZSTD_LIBRARY NAMES libzstd.a zstd REQUIRED)

# libelf's archive is not position-independent, so only programs take it.
find_library(ELF_ARCHIVE NAMES libelf.a elf REQUIRED)
find_library(ELF_SHARED NAMES elf REQUIRED)
find_library(Z_LIBRARY NAMES libz.a z REQUIRED)
set(is_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
set(ELF_LIBRARIES $<IF:${is_program},${ELF_ARCHIVE},${ELF_SHARED}> $<${is_program}:${Z_LIBRARY}> ${ZSTD_LIBRARY})
