#pragma once

#include <vector>

#include "model/hazards/histories.hpp"
#include "model/hazards/twin_registers.hpp"

namespace assay::model::hazards {

/// The twins of bytes that were never written. The one makes a NaN in every format, and -1; the other makes a large
/// number. No single value changes both a product with zero and a maximum, so they take turns.
inline constexpr std::array<std::byte, 2> stray_bytes = {std::byte{0xff}, std::byte{0x7b}};

/// What memory would hold if the bytes that were never written were others.
class TwinMemory {
public:
    TwinMemory(Context& context, Histories& histories) : context_(context), histories_(histories) {}

    void start();

    /// The bytes of the touch that were never written, or depend on such.
    [[nodiscard]] size_t count_blanks(const Touch& touch) const;

    /// Changes those in `bytes`, a copy of the touch's memory, to their twins. Nothing if there are none. The origin of
    /// bytes that were not put there is the current step.
    std::optional<Taint> read(const Touch& touch, std::byte* bytes) const;

    /// The bytes that differ from the touch's memory become its twins. Global memory keeps only that they differ.
    void write(const Touch& touch, const std::byte* bytes, Taint taint);

    void note_written(const Touch& touch);

private:
    struct TwinByte {
        std::byte value{};
        bool is_set = false;
        bool is_computed = false;
        uint32_t origin = 0;
    };

    /// Calls `visit(position, offset in the touch, count)` for its part in each line.
    template <typename Visit>
    void for_each_part(const Touch& touch, const Visit& visit) const;

    Context& context_;
    Histories& histories_;

    // Empty until a twin is stored.
    std::vector<TwinByte> shared_;
    std::vector<TwinByte> local_;
};

}  // namespace assay::model::hazards
