#include "model/bulk/copies.hpp"

#include <algorithm>
#include <vector>

#include "model/bulk/tensor_map.hpp"
#include "support/fail.hpp"

namespace assay::model::bulk {
namespace {

std::span<std::byte> reach(Batch& batch, size_t lane, Space space, uint64_t address, size_t bytes, Access access,
                           size_t alignment = piece_bytes) {
    return {batch.memory().reach(space, lane, address, bytes, access, alignment), bytes};
}

void write_global(Batch& batch, size_t lane, uint64_t address, std::span<const std::byte> source,
                  std::optional<Reduction> reduction) {
    const std::span<std::byte> target =
        reach(batch, lane, Space::global, address, source.size(), reduction ? Access::update : Access::write);
    if (reduction) {
        reduce(batch, *reduction, address, target.data(), source);
    } else {
        std::ranges::copy(source, target.begin());
    }
}

/// A box as rows along its first dimension.
class BoxRows {
public:
    /// The bytes of a row that lie in the tensor.
    struct Inside {
        uint64_t address = 0;
        size_t first = 0;
        size_t bytes = 0;
    };

    BoxRows(Batch& batch, size_t lane, const Box& box, Access shared_access)
        : box_(box),
          map_(read_tensor_map(
              reach(batch, lane, Space::generic, box.map, TensorMap::bytes, Access::read, TensorMap::alignment)
                  .first<TensorMap::bytes>())) {
        constexpr size_t shared_alignment = 128;
        if (map_.rank != box.corner.size()) {
            fault("{} gives {} coordinates for a tensor map of {} dimensions", batch.describe(lane), box.corner.size(),
                  map_.rank);
        }
        if (box.corner[0] * element_bytes() % piece_bytes != 0) {
            fail(Status::misaligned_address, "{} starts a box at element {}, which is not at a multiple of {} bytes",
                 batch.describe(lane), box.corner[0], piece_bytes);
        }
        for (size_t index = 1; index < map_.rank; ++index) {
            count_ *= taken_along(index);
        }
        shared_ =
            reach(batch, lane, Space::shared, box.shared, count_ * map_.row_bytes(), shared_access, shared_alignment);
    }

    [[nodiscard]] const TensorMap& map() const { return map_; }
    [[nodiscard]] uint64_t count() const { return count_; }

    [[nodiscard]] Inside inside(uint64_t row) const {
        uint64_t address = map_.address;
        for (size_t index = 1; index < map_.rank; ++index) {
            const TensorMap::Dimension& dimension = map_.dimensions[index];
            const int64_t place = box_.corner[index] + static_cast<int64_t>(row % taken_along(index) * dimension.step);
            if (static_cast<uint64_t>(place) >= dimension.size) {
                return {};
            }
            address += place * dimension.stride_bytes;
            row /= taken_along(index);
        }
        const int64_t start = box_.corner[0] * element_bytes();
        const int64_t first = std::max<int64_t>(start, 0);
        const int64_t end = std::min<int64_t>(start + map_.row_bytes(),
                                              static_cast<int64_t>(map_.dimensions[0].size) * element_bytes());
        return first < end
                   ? Inside{address + first, static_cast<size_t>(first - start), static_cast<size_t>(end - first)}
                   : Inside{};
    }

    /// Where shared memory has the piece at that offset of a row. A swizzle flips the piece's number by the number of
    /// its line of 128 bytes.
    [[nodiscard]] std::byte* piece(uint64_t row, size_t offset) const {
        constexpr uint64_t line_bytes = 128;
        const uint64_t in_box = row * map_.row_bytes() + offset;
        const uint64_t pattern_lines = std::max(map_.swizzle_bytes / piece_bytes, 1U);
        return &shared_[in_box ^ (box_.shared + in_box) / line_bytes % pattern_lines * piece_bytes];
    }

private:
    [[nodiscard]] int64_t element_bytes() const { return static_cast<int64_t>(map_.dimensions[0].stride_bytes); }

    [[nodiscard]] uint64_t taken_along(size_t index) const {
        return divide_up(map_.dimensions[index].box, map_.dimensions[index].step);
    }

    const Box& box_;
    TensorMap map_;
    uint64_t count_ = 1;
    std::span<std::byte> shared_;
};

}  // namespace

void load_run(Batch& batch, size_t lane, Run run) {
    if (run.bytes != 0) {
        const std::span<const std::byte> source =
            reach(batch, lane, Space::global, run.global, run.bytes, Access::read);
        std::ranges::copy(source, reach(batch, lane, Space::shared, run.shared, run.bytes, Access::write).begin());
    }
}

void store_run(Batch& batch, size_t lane, Run run, std::optional<Reduction> reduction) {
    if (run.bytes != 0) {
        write_global(batch, lane, run.global, reach(batch, lane, Space::shared, run.shared, run.bytes, Access::read),
                     reduction);
    }
}

uint32_t load_box(Batch& batch, size_t lane, const Box& box) {
    const BoxRows rows(batch, lane, box, Access::write);
    std::vector<std::byte> elements(rows.map().row_bytes());
    for (uint64_t row = 0; row < rows.count(); ++row) {
        const BoxRows::Inside inside = rows.inside(row);
        if (inside.bytes < elements.size() && rows.map().fills_with_nan) {
            unsupported("the model does not know the NaN that fills a box outside its tensor; run it on a GPU");
        }
        std::ranges::fill(elements, std::byte{});
        if (inside.bytes != 0) {
            std::ranges::copy(reach(batch, lane, Space::global, inside.address, inside.bytes, Access::read),
                              &elements[inside.first]);
        }
        for (size_t offset = 0; offset < elements.size(); offset += piece_bytes) {
            std::copy_n(&elements[offset], piece_bytes, rows.piece(row, offset));
        }
    }
    return rows.count() * elements.size();
}

void store_box(Batch& batch, size_t lane, const Box& box, std::optional<op::Update> update) {
    const BoxRows rows(batch, lane, box, Access::read);
    if (std::ranges::min(box.corner) < 0) {
        fail(Status::illegal_instruction, "{} stores a box at a negative coordinate; only a load may start there",
             batch.describe(lane));
    }
    const auto reduction = update ? std::optional(Reduction{*update, rows.map().type}) : std::nullopt;
    std::vector<std::byte> elements(rows.map().row_bytes());
    for (uint64_t row = 0; row < rows.count(); ++row) {
        const BoxRows::Inside inside = rows.inside(row);
        if (inside.bytes % piece_bytes != 0) {
            unsupported(
                "the model does not know what a store does where the tensor ends within {} bytes; run it on a GPU",
                piece_bytes);
        }
        for (size_t offset = 0; offset < inside.bytes; offset += piece_bytes) {
            std::copy_n(rows.piece(row, offset), piece_bytes, &elements[offset]);
        }
        if (inside.bytes != 0) {
            write_global(batch, lane, inside.address, std::span(elements).first(inside.bytes), reduction);
        }
    }
}

}  // namespace assay::model::bulk
