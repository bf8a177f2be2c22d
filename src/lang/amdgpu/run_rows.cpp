#include "lang/amdgpu/run_rows.hpp"

#include <algorithm>

#include "lang/amdgpu/rows_kernel.hpp"
#include "runtime/launch.hpp"
#include "support/bits.hpp"

namespace assay::amdgpu {
namespace {

constexpr size_t row_bytes = row_words * sizeof(uint32_t);
constexpr size_t result_bytes = result_words * sizeof(uint32_t);

/// What a lane that never stores reads back.
constexpr std::byte unwritten{0xee};

/// Whole groups of one size, in one launch.
struct Part {
    size_t first_row = 0;
    size_t groups = 0;
    size_t group_size = 0;
};

class AmdRun {
public:
    AmdRun(const Probe& probe, const SnippetKernel& kernel, const Rows& inputs, Rows& outputs)
        : options_(probe.options().amd),
          layout_(probe.snippet(), options_),
          kernel_(kernel),
          inputs_(inputs),
          outputs_(outputs) {}

    void run(size_t group_size) {
        constexpr size_t most_rows = size_t{1} << 24;  // A lane's offset has 32 bits.
        constexpr size_t most_frame_bytes = size_t{16} << 20;
        const size_t most_groups = layout_.has_frames ? std::clamp<size_t>(most_frame_bytes / frame_bytes(group_size),
                                                                           1, RowsLayout::most_frames)
                                                      : most_rows / group_size;
        const size_t groups =
            options_.shortens_last_group ? inputs_.size() / group_size : divide_up(inputs_.size(), group_size);
        if (layout_.has_frames) {
            std::ranges::fill(outputs_.storage(), unwritten);
        }
        for (size_t done = 0; done < groups; done += most_groups) {
            run({done * group_size, std::min(most_groups, groups - done), group_size});
        }
        if (groups * group_size < inputs_.size()) {
            run({groups * group_size, 1,
                 std::min<size_t>(round_up(inputs_.size() % group_size, options_.wave_size()), group_size)});
        }
    }

private:
    [[nodiscard]] size_t frame_bytes(size_t group_size) const {
        return round_up(group_size * row_bytes + options_.extra.size(), buffer_alignment);
    }

    void run(Part part) {
        Launch launch = kernel_.launch(part.groups, part.group_size);
        launch.arguments.resize(layout_.group_size_offset() + sizeof(uint64_t));
        store<uint64_t>(&launch.arguments[layout_.group_size_offset()], part.group_size);
        if (layout_.has_frames) {
            add_frames(launch, part);
        }
        add_columns(launch, part, const_cast<Rows&>(inputs_), layout_.input_words, Buffer::Use::input);
        add_columns(launch, part, outputs_, layout_.output_words,
                    layout_.has_frames ? Buffer::Use::input_output : Buffer::Use::output);
        kernel_.run(launch);
        for_each_cell(part, outputs_, layout_.output_words,
                      [&](std::byte* cell, size_t bytes, size_t group, size_t lane, size_t offset) {
                          std::memcpy(cell, &results_[(group * part.group_size + lane) * result_bytes + offset], bytes);
                      });
    }

    void add_frames(Launch& launch, Part part) {
        const size_t stride = frame_bytes(part.group_size);
        frames_.assign(part.groups * stride, std::byte{0});
        results_.assign(part.groups * part.group_size * result_bytes, unwritten);
        for_each_cell(part, inputs_, layout_.input_words,
                      [&](const std::byte* cell, size_t bytes, size_t group, size_t lane, size_t offset) {
                          std::memcpy(&frames_[group * stride + lane * row_bytes + offset], cell, bytes);
                      });
        for (size_t group = 0; group < part.groups; ++group) {
            std::ranges::copy(std::as_bytes(std::span(options_.extra)),
                              frames_.begin() + group * stride + part.group_size * row_bytes);
            const auto offset = static_cast<uint32_t>(group * RowsLayout::frame_argument_bytes);
            launch.pointers.push_back({offset, 0, group * stride});
            launch.pointers.push_back({offset + 8, 1, group * part.group_size * result_bytes});
        }
        launch.buffers = {{frames_, Buffer::Use::input_output, !options_.coarse},
                          {results_, Buffer::Use::input_output, !options_.coarse}};
    }

    void add_columns(Launch& launch, Part part, Rows& rows, const std::vector<std::optional<unsigned>>& words,
                     Buffer::Use use) const {
        for (size_t column = 0; column < words.size(); ++column) {
            if (const size_t width = info(rows.columns()[column].type).bytes(); !words[column]) {
                launch.add_buffer(
                    {{rows.bytes(column).data() + part.first_row * width, part.groups * part.group_size * width},
                     use,
                     !options_.coarse});
            }
        }
    }

    /// Calls `visit(cell, its bytes, group, lane, offset in the lane's row)` for the cells that are in frames.
    template <typename Table, typename Visit>
    static void for_each_cell(Part part, Table& rows, const std::vector<std::optional<unsigned>>& words,
                              const Visit& visit) {
        for (size_t column = 0; column < words.size(); ++column) {
            if (!words[column]) {
                continue;
            }
            const size_t offset = *words[column] * sizeof(uint32_t);
            with_word_type(info(rows.columns()[column].type).bytes(), [&](auto word) {
                auto* cell = rows.bytes(column).data() + part.first_row * sizeof word;
                for (size_t group = 0; group < part.groups; ++group) {
                    for (size_t lane = 0; lane < part.group_size; ++lane, cell += sizeof word) {
                        visit(cell, sizeof word, group, lane, offset);
                    }
                }
            });
        }
    }

    const AmdOptions& options_;
    RowsLayout layout_;
    const SnippetKernel& kernel_;
    const Rows& inputs_;
    Rows& outputs_;
    std::vector<std::byte> frames_;
    std::vector<std::byte> results_;
};

}  // namespace

void run_rows(const Probe& probe, const SnippetKernel& kernel, const Rows& inputs, Rows& outputs) {
    AmdRun(probe, kernel, inputs, outputs).run(probe.options().group_size);
}

}  // namespace assay::amdgpu
