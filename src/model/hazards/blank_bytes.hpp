#pragma once

#include <vector>

#include "model/hazards/records.hpp"

namespace assay::model::hazards {

/// Which bytes of a batch's shared or local memory were never written, by position.
class BlankBytes {
public:
    void start(size_t bytes) { lines_.assign(divide_up(bytes, line_bytes), whole_line); }

    [[nodiscard]] Bytes& in_line(size_t line) { return lines_[line]; }

    /// What a write reaches is no longer blank. Returns whether any other access reached a byte that is.
    bool follow(Access access, size_t line, Bytes bytes) {
        lines_[line] &= access == Access::write ? ~bytes : whole_line;
        return (lines_[line] & bytes) != 0;
    }

    /// Whether the next function takes that spread, whose touch is at that position.
    [[nodiscard]] static bool is_for(const Touch& touch, size_t position, const Spread& spread) {
        return touch.bytes <= 16 && ((position | spread.lane_stride) & (touch.bytes - 1)) == 0;
    }

    /// The same for some of its lanes.
    bool follow(const Touch& touch, size_t position, const Spread& spread, uint32_t lanes) {
        auto* const bits = reinterpret_cast<std::byte*>(lines_.data());
        const auto for_each = [&, reached = low_bits(touch.bytes), stride = size_t{spread.lane_stride}](auto visit) {
            for (; lanes != 0; lanes &= lanes - 1) {
                const unsigned lane = std::countr_zero(lanes);
                const size_t own = position + spread.offsets[lane] + lane * stride;
                visit(bits + own / 16 * sizeof(uint16_t), static_cast<uint16_t>(reached << own % 16));
            }
        };
        uint16_t seen = 0;
        if (touch.access == Access::write) {
            for_each([](std::byte* blank, uint16_t own) { store<uint16_t>(blank, load<uint16_t>(blank) & ~own); });
        } else {
            for_each([&](std::byte* blank, uint16_t own) { seen |= load<uint16_t>(blank) & own; });
        }
        return seen != 0;
    }

private:
    std::vector<Bytes> lines_;
};

}  // namespace assay::model::hazards
