// 8 x 8 matrices of 16-bit elements: a row is spread over four lanes, two elements each.

#include <array>

#include "model/semantics/semantics.hpp"

namespace assay::model {
namespace {

constexpr unsigned side = 8;
using Matrix = std::array<std::array<uint16_t, side>, side>;
static_assert(sizeof(Matrix) == warp_size * sizeof(uint32_t), "a matrix is one register of a warp, row by row");

Matrix transposed(const Matrix& matrix) {
    Matrix result{};
    for (unsigned row = 0; row < side; ++row) {
        for (unsigned column = 0; column < side; ++column) {
            result[column][row] = matrix[row][column];
        }
    }
    return result;
}

/// Lanes 8i to 8i + 7 give the addresses of the rows of matrix i.
void load_or_store(Recipe& recipe) {
    const bool stores = recipe.form().opcode == "stmatrix";
    const Wide address = recipe.read<uint64_t>(stores ? 0 : 1);
    std::vector<Word> registers;
    for (const ptx::Value& value : recipe.operand(stores ? 1 : 0)) {
        registers.push_back(stores ? recipe.read<uint32_t>(value) : recipe.temporary());
    }
    recipe.add([=, space = ptx::space_of(recipe.form()), transposes = recipe.form().has("trans")](Batch& batch) {
        batch.for_each_warp([&](size_t first, uint32_t) {
            for (size_t index = 0; index < registers.size(); ++index) {
                const auto row_in_memory = [&](unsigned row) {
                    const size_t lane = first + index * side + row;
                    return batch.reach(space, lane, batch[address][lane], sizeof(Matrix::value_type),
                                       stores ? Batch::Access::write : Batch::Access::read);
                };
                Matrix matrix = stores ? load<Matrix>(batch[registers[index]] + first) : Matrix{};
                for (unsigned row = 0; !stores && row < side; ++row) {
                    matrix[row] = load<Matrix::value_type>(row_in_memory(row));
                }
                matrix = transposes ? transposed(matrix) : matrix;
                for (unsigned row = 0; stores && row < side; ++row) {
                    store(row_in_memory(row), matrix[row]);
                }
                if (!stores) {
                    store(batch[registers[index]] + first, matrix);
                }
            }
        });
    });
    for (size_t index = 0; !stores && index < registers.size(); ++index) {
        recipe.write(recipe.operand(0)[index], registers[index]);
    }
}

}  // namespace

void define_matrix_move(Recipe& recipe) {
    recipe.meet(Step::Flow::meet_warp);
    if (recipe.form().opcode != "movmatrix") {
        return load_or_store(recipe);
    }
    const Word source = recipe.read(1);
    const Word result = recipe.temporary();
    recipe.add([=](Batch& batch) {
        batch.for_each_warp([&](size_t first, uint32_t) {
            store(batch[result] + first, transposed(load<Matrix>(batch[source] + first)));
        });
    });
    recipe.write(0, result);
}

}  // namespace assay::model
