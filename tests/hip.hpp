#pragma once

#include <map>
#include <mutex>

#include "harness.hpp"
#include "support/files.hpp"

namespace assay::test {

inline const std::vector<std::string> amd_targets = {"gfx1036", "gfx1100", "gfx1201"};

/// A code object, from clang. Each is compiled once.
inline std::string compile_hip(const std::string& source, const std::string& target,
                               const std::string& option = "-O2") {
    static std::mutex mutex;
    static std::map<std::string, std::string> known;
    const std::lock_guard lock(mutex);
    std::string& code = known[target + option + source];
    if (code.empty()) {
        const TemporaryFile output("");
        const ProcessResult result = run_process(
            {"clang-19", "-x", "hip", "--offload-arch=" + target, "--cuda-device-only", "--no-gpu-bundle-output",
             "-nogpulib", "-nogpuinc", "-std=c++20", "-ffp-contract=off", "-O2", option, "-", "-o", output.path()},
            source);
        EXPECT_EQ(result.status, 0) << result.output;
        code = InputFile(output.path()).read_rest(size_t{1} << 24);
    }
    return code;
}

}  // namespace assay::test
