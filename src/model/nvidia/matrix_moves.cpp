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

void move_small_matrices(StepBuilder& builder, Space space, Access access, bool transposes, Wide address,
                         const std::vector<Slot>& registers) {
    const auto move = [=](Batch& batch, uint32_t* held, size_t first_row_lane) {
        const auto row_in_memory = [&](unsigned row) {
            const size_t lane = first_row_lane + row;
            return batch.memory().reach(space, lane, batch[address][lane], sizeof(SmallRow), access);
        };
        if (access == Access::write) {
            const SmallMatrix matrix = transposes ? flipped(load<SmallMatrix>(held)) : load<SmallMatrix>(held);
            for (unsigned row = 0; row < small_side; ++row) {
                store(row_in_memory(row), matrix[row]);
            }
            return;
        }
        SmallMatrix matrix{};
        for (unsigned row = 0; row < small_side; ++row) {
            matrix[row] = load<SmallRow>(row_in_memory(row));
        }
        store(held, transposes ? flipped(matrix) : matrix);
    };
    builder.add([move, registers](Batch& batch) {
        batch.for_each_warp([&](size_t first, uint32_t) {
            for (size_t index = 0; index < registers.size(); ++index) {
                move(batch, batch[Word{registers[index].index}] + first, first + index * small_side);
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
