#pragma once

#include <span>
#include <string>
#include <vector>

#include "assay/kernel.hpp"
#include "harness.hpp"

namespace assay::test {

/// A kernel k(p), with `at` holding p, `first` saying whether the thread is its group's first, and `group` its number.
inline std::string kernel_with(const std::string& body, const std::string& target = "sm_75") {
    return ".version 8.3\n.target " + target + R"(
        .address_size 64
        .visible .entry k(.param .u64 p) {
        .reg .b64 at, own; .reg .b32 group, groups, round, x, y; .reg .pred first, again;
        ld.param.u64 at, [p]; mov.u32 group, %ctaid.x; mov.u32 groups, %nctaid.x; mov.u32 round, 0;
        mov.u32 x, %tid.x; setp.eq.u32 first, x, 0;
        )" +
           body + "\n}";
}

/// The words that one launch leaves in memory that starts as zeros.
inline std::vector<uint32_t> words_after(Device& device, const std::string& code, const LaunchShape& shape,
                                         size_t count = 1) {
    std::vector<uint32_t> words(count);
    Launch launch{.module = Module(code),
                  .kernel = "k",
                  .grid = shape.grid,
                  .group = shape.group,
                  .shared_bytes = shape.shared_bytes,
                  .timeout = Seconds(is_sanitized ? 600 : 30),
                  .grouping = shape.grouping};
    launch.add_buffer({std::as_writable_bytes(std::span(words))});
    device.run(launch);
    return words;
}

}  // namespace assay::test
