#pragma once

// What `assay emulate` and its libraries tell each other. All processes append to one log.

#include <string_view>

namespace assay::emulation {

/// It names the folder that has the libraries and the log.
inline constexpr const char* folder_variable = "ASSAY_EMULATE_FOLDER";

/// It names the terminal on which long launches show their progress, if there is one.
inline constexpr const char* terminal_variable = "ASSAY_EMULATE_TERMINAL";

inline constexpr const char* log_name = "log";

struct LibraryName {
    std::string_view versioned;
    std::string_view plain;  ///< It stands for the first here that has it.
};

/// Those of NVIDIA's that we take the place of.
inline constexpr LibraryName library_names[] = {
    {"libcuda.so.1", "libcuda.so"},          {"libcudart.so.13", "libcudart.so"},
    {"libcudart.so.12", "libcudart.so"},     {"libcublas.so.13", "libcublas.so"},
    {"libcublas.so.12", "libcublas.so"},     {"libcublasLt.so.13", "libcublasLt.so"},
    {"libcublasLt.so.12", "libcublasLt.so"}, {"libnvidia-ml.so.1", "libnvidia-ml.so"}};

/// Each line starts with one of these. Its fields follow, each after a tab.
enum class Entry : char {
    started = 's',         ///< The model's name, version and compiler.
    kernel = 'k',          ///< A key for its launches; its symbol; its Verification as a number; a warning, if any.
    launch = 'l',          ///< The kernel's key; nanoseconds.
    stand_in = 'i',        ///< The call of a closed library; nanoseconds.
    fault = 'f',           ///< A message; the test that was running, if it is known.
    unsupported = 'u',     ///< The same.
    hazard = 'h',          ///< As JSON.
    ignored_hazard = 'g',  ///< The same.
};

}  // namespace assay::emulation
