#include "jobs/tensor/multiply.hpp"

#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/parallel.hpp"
#include "support/sha256.hpp"

namespace assay {
namespace {

using Place = ProductForm::Place;
using Operand = ProductForm::Operand;

void validate_range(const Matrix& matrix, FactorType type, char name) {
    const bool is_signed = type.held_as == ValueType::s8;
    for (size_t index = 0; type.bits < 8 && index < matrix.elements.size(); ++index) {
        const uint64_t bits = matrix.elements[index];
        if (is_signed ? sign_extend(bits, 8) != sign_extend(bits, type.bits) : bits > low_bits(type.bits)) {
            bad_input("{}[{},{}] is {}, which {} cannot hold", name, index / matrix.columns, index % matrix.columns,
                      format_value(bits, matrix.type), type.name);
        }
    }
}

/// Takes one row of D's tiles through all of k.
class TileRow {
public:
    TileRow(const Probe& probe, const ProductJob& job, size_t top)
        : probe_(probe),
          job_(job),
          form_(job.form),
          top_(top),
          tiles_(divide_up(job.b.columns, form_.n)),
          inputs_(probe.make_inputs(tiles_ * form_.threads())) {}

    void run(Matrix& d) {
        const size_t first_sum = form_.registers(Operand::a) + form_.registers(Operand::b);
        pack(Operand::sums, first_sum, job_.c, {top_, 0}, form_.n);
        Rows outputs;
        for (size_t depth = 0; depth < job_.a.columns; depth += form_.k) {
            pack(Operand::a, 0, job_.a, {top_, depth}, 0);
            pack(Operand::b, form_.registers(Operand::a), job_.b, {depth, 0}, form_.n);
            probe_.run(inputs_, outputs);
            for (size_t reg = 0; reg < outputs.columns().size(); ++reg) {
                std::ranges::copy(outputs.bytes(reg), inputs_.bytes(first_sum + reg).begin());
            }
        }
        for_each_element(Operand::sums, [&](unsigned thread, size_t reg, unsigned first_bit, Place place) {
            for (size_t tile = 0; tile < tiles_; ++tile) {
                if (const size_t column = tile * form_.n + place.column;
                    top_ + place.row < d.rows && column < d.columns) {
                    d.elements[(top_ + place.row) * d.columns + column] =
                        bit_field(outputs.get(tile * form_.threads() + thread, reg), first_bit,
                                  form_.element_bits(Operand::sums));
                }
            }
        });
    }

private:
    template <typename Visit>
    void for_each_element(Operand operand, const Visit& visit) const {
        const unsigned bits = form_.element_bits(operand);
        const unsigned per_register = form_.register_bits() / bits;
        for (unsigned thread = 0; thread < form_.threads(); ++thread) {
            for (unsigned element = 0; element < form_.registers(operand) * per_register; ++element) {
                visit(thread, element / per_register, element % per_register * bits,
                      form_.place_of(operand, thread, element));
            }
        }
    }

    /// Each tile starts `step` columns after the one before.
    void pack(Operand operand, size_t first_register, const Matrix& matrix, Place corner, size_t step) {
        with_word_type(form_.register_bits() / 8, [&]<typename Word>(Word) {
            for_each_element(operand, [&](unsigned thread, size_t reg, unsigned first_bit, Place place) {
                const std::span words = inputs_.as<Word>(first_register + reg);
                for (size_t tile = 0; tile < tiles_; ++tile) {
                    const uint64_t element =
                        matrix.at(corner.row + place.row, corner.column + tile * step + place.column);
                    Word& word = words[tile * form_.threads() + thread];
                    word = static_cast<Word>((first_bit == 0 ? 0 : word) |
                                             bit_field(element, 0, form_.element_bits(operand)) << first_bit);
                }
            });
        });
    }

    const Probe& probe_;
    const ProductJob& job_;
    const ProductForm& form_;
    size_t top_;
    size_t tiles_;
    Rows inputs_;
};

}  // namespace

void ProductJob::validate() const {
    if (a.columns != b.rows) {
        bad_input("A is {} x {} and B is {} x {}; B needs a row for each column of A", a.rows, a.columns, b.rows,
                  b.columns);
    }
    if (!c.elements.empty() && (c.rows != a.rows || c.columns != b.columns)) {
        bad_input("C is {} x {}, and must be {} x {} like A x B", c.rows, c.columns, a.rows, b.columns);
    }
    validate_range(a, form.a_type, 'A');
    validate_range(b, form.b_type, 'B');
}

ProductResult multiply(const std::shared_ptr<Device>& device, const ProductJob& job, Seconds timeout) {
    job.validate();
    const Probe probe(device, job.form.snippet(), {.group_size = job.form.threads(), .timeout = timeout});
    ProductResult result{{job.form.sum_type, job.a.rows, job.b.columns}, probe.receipt()};
    parallel_for(divide_up(job.a.rows, job.form.m),
                 [&](uint64_t task, unsigned) { TileRow(probe, job, task * job.form.m).run(result.d); });
    result.receipt.inputs_sha256 = sha256_hex(matrix_as_npy(job.a) + matrix_as_npy(job.b) + matrix_as_npy(job.c));

    // The other instructions only carry bits.
    std::erase_if(result.receipt.instructions,
                  [&](const Receipt::Instruction& other) { return other.name != job.form.instruction(); });
    if (!result.receipt.instructions.empty()) {
        result.receipt.verification = result.receipt.instructions.front().verification;
    }
    return result;
}

}  // namespace assay
