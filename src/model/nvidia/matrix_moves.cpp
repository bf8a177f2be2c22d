#include "model/nvidia/matrix_moves.hpp"

#include <array>
#include <cstring>

namespace assay::model::nvidia {
namespace {

constexpr unsigned small_side = 8;
using SmallRow = std::array<uint16_t, small_side>;
using SmallMatrix = std::array<SmallRow, small_side>;
static_assert(sizeof(SmallMatrix) == warp_size * sizeof(uint32_t), "a matrix is one register of a warp, row by row");

SmallMatrix flipped(const SmallMatrix& matrix) {
    SmallMatrix result{};
    for (unsigned row = 0; row < small_side; ++row) {
        for (unsigned column = 0; column < small_side; ++column) {
            result[column][row] = matrix[row][column];
        }
    }
    return result;
}

/// Calls `visit(index in the matrix, first byte, first bit)` for each element.
template <typename Visit>
void for_each_element(const StoredMatrix& stored, Batch& batch, size_t lane, Access access, const Visit& visit) {
    for (unsigned row = 0; row < stored.size.row; ++row) {
        for (unsigned column = 0; column < stored.size.column; ++column) {
            const uint64_t line = uint64_t{batch[stored.stride][lane]} * (stored.by_rows ? row : column);
            const uint64_t bit = stored.bits * (line + (stored.by_rows ? column : row));
            const uint64_t address = batch[stored.address][lane] + bit / 8;
            visit(row * stored.size.column + column,
                  batch.memory().reach(stored.space, lane, address, divide_up(stored.bits, 8), access), bit % 8);
        }
    }
}

}  // namespace

void move_small_matrices(StepBuilder& builder, Space space, Access access, bool transposes,
                         const LaneAddresses& addresses, const std::vector<Slot>& registers) {
    const auto copy = [transposes](void* to, const void* from) {
        store(to, transposes ? flipped(load<SmallMatrix>(from)) : load<SmallMatrix>(from));
    };
    builder.add([=](Batch& batch) {
        WarpAccess rows(batch, addresses, space, access, sizeof(SmallRow));
        const auto row_lanes = static_cast<uint32_t>(low_bits(registers.size() * small_side));
        std::array<SmallRow, warp_size> by_lane{};
        batch.for_each_warp([&](size_t first, uint32_t) {
            if (access == Access::read) {
                rows.for_each(first, row_lanes,
                              [&](size_t lane, std::byte* row) { by_lane[lane - first] = load<SmallRow>(row); });
            }
            for (size_t index = 0; index < registers.size(); ++index) {
                uint32_t* const held = batch[Word{registers[index].index}] + first;
                SmallRow* const matrix = by_lane.data() + index * small_side;
                access == Access::read ? copy(held, matrix) : copy(matrix, held);
            }
            if (access == Access::write) {
                rows.for_each(first, row_lanes,
                              [&](size_t lane, std::byte* row) { store(row, by_lane[lane - first]); });
            }
        });
    });
}

WordTerm transpose_small_matrix(StepBuilder& builder, Word source) {
    const WordTerm result = builder.temporary();
    builder.add([=](Batch& batch) {
        batch.for_each_warp([&](size_t first, uint32_t) {
            store(batch[result] + first, flipped(load<SmallMatrix>(batch[source] + first)));
        });
    });
    return result;
}

void move_fragment(StepBuilder& builder, Access access, const StoredMatrix& stored, const Fragment& fragment) {
    builder.add([=, bytes = divide_up(stored.bits, 8)](Batch& batch) {
        MatrixBits matrix(stored.size.row * stored.size.column);
        const auto put = [&](size_t index, std::byte* memory, unsigned) { std::memcpy(memory, &matrix[index], bytes); };
        const auto take = [&](size_t index, const std::byte* memory, unsigned bit) {
            matrix[index] = with_word_type(bytes, [&]<typename Stored>(Stored) {
                return bit_field<uint64_t>(load<Stored>(memory), bit, stored.bits);
            });
        };
        batch.for_each_warp([&](size_t first, uint32_t) {
            if (access == Access::write) {
                fragment.gather(batch, first, matrix);
                for_each_element(stored, batch, first, access, put);
            } else {
                for_each_element(stored, batch, first, access, take);
                fragment.scatter(batch, first, matrix);
            }
        });
    });
}

}  // namespace assay::model::nvidia
