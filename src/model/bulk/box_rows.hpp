#pragma once

#include <algorithm>
#include <array>

#include "model/bulk/tensor_map.hpp"

namespace assay::model::bulk {

/// Which part of a tensor a copy takes.
struct Box {
    using Place = std::array<int64_t, StoredTensorMap::most_dimensions>;

    uint64_t map = 0;  ///< The generic address of the tensor map.
    size_t rank = 1;
    Place corner{};
    bool is_im2col = false;
    std::array<uint32_t, 3> offsets{};  ///< For a load in im2col mode, of the filter along each axis.
};

/// A box as the rows in which shared memory has it, one after another.
class BoxRows {
public:
    /// The bytes of a row that lie in the tensor.
    struct Inside {
        uint64_t address = 0;
        size_t first = 0;
        size_t bytes = 0;
    };

    /// Throws a fault for a box that the chip does not take. `access` is to the tensor.
    BoxRows(Batch& batch, size_t lane, const Box& box, Access access);

    [[nodiscard]] const TensorMap& map() const { return map_; }
    [[nodiscard]] uint64_t count() const { return count_; }

    /// Of the next row.
    Inside next();

    /// Where shared memory has the piece at that offset of a row, for a box that starts at `start`. A narrow row takes
    /// up the whole width of a swizzle, which flips a piece's number by the number of its line of 128 bytes.
    [[nodiscard]] uint64_t shared_address(uint64_t start, uint64_t row, size_t offset) const {
        constexpr uint64_t line_bytes = 128;
        const uint64_t address = start + row * pitch_ + offset;
        return address ^ address / line_bytes % std::max(map_.swizzle_bytes / piece_bytes, 1U) * piece_bytes;
    }

private:
    /// The places that rows have along one dimension.
    struct Course {
        int64_t first = 0;
        int64_t end = 0;
    };

    void lay_out_tile();
    void lay_out_pixels(const Batch& batch, size_t lane, Access access);

    const Box& box_;
    TensorMap map_;
    std::array<Course, StoredTensorMap::most_dimensions> courses_;
    Box::Place place_;
    Box::Place shift_{};
    uint64_t count_ = 1;
    uint32_t pitch_ = 0;
};

}  // namespace assay::model::bulk
