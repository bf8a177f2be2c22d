#pragma once

#include "assay/probe.hpp"
#include "lang/amdgpu/snippet.hpp"

namespace assay::amdgpu {

/// How the kernel that runs rows gets them. Its arguments are the frames, the group's size in 8 bytes, and then the
/// address of each column that is in no frame: the inputs, and the outputs.
///
/// A snippet that can see memory or other lanes gives each group a frame: the address of its rows and extra bytes,
/// and that of its results. v4 to v7 and v10 to v25 then go through those.
struct RowsLayout {
    static constexpr size_t frame_argument_bytes = 16;
    static constexpr size_t most_frames = 128;

    RowsLayout(const Snippet& snippet, const AmdOptions& options);

    bool has_frames = false;

    /// For each column, its first word in a row or in the results, if it is in the frame.
    std::vector<std::optional<unsigned>> input_words;
    std::vector<std::optional<unsigned>> output_words;

    [[nodiscard]] size_t group_size_offset() const { return has_frames ? most_frames * frame_argument_bytes : 0; }
};

std::string rows_kernel_text(const Snippet& snippet, const DeviceInfo& device, const AmdOptions& options);

WrappedModule wrap_for_rows(const Snippet& snippet, const DeviceInfo& device, const AmdOptions& options);

/// The snippet's own instructions, with their words.
std::string list_body(const Module& module, const DeviceInfo& device, const AmdOptions& options);

}  // namespace assay::amdgpu
