// D = A x B + C for a whole wave, with A of 16 x K and B of K x 16.

#include <algorithm>
#include <numeric>

#include "model/rdna/operands.hpp"
#include "number/lane_float.hpp"
#include "support/text.hpp"

namespace assay::model::rdna {
namespace {

constexpr unsigned side = 16;

/// How a matrix's elements are stored.
struct Element {
    unsigned bits = 32;
    std::optional<FloatFormat> format;
    bool is_signed = true;

    Element(std::string_view name, bool has_sign) {
        static const std::map<std::string_view, FloatFormat> formats = {{"f32", f32_format},
                                                                        {"f16", f16_format},
                                                                        {"bf16", bf16_format},
                                                                        {"fp8", e4m3_format},
                                                                        {"bf8", e5m2_format}};
        if (const auto found = formats.find(name); found != formats.end()) {
            format = found->second;
            bits = format->bits();
        } else if (name == "iu8" || name == "iu4") {
            bits = name.back() - '0';
            is_signed = has_sign;
        } else if (name != "i32") {
            lacks_form();
        }
    }

    [[nodiscard]] double value(uint64_t word) const {
        if (format) {
            return to_double(*format, bit_field(word, 0, bits));
        }
        return static_cast<double>(is_signed ? sign_extend(word, bits)
                                             : static_cast<int64_t>(bit_field(word, 0, bits)));
    }
};

/// A lane, and the first bit among its registers.
struct Spot {
    unsigned lane = 0;
    unsigned bit = 0;
};

class Product {
public:
    /// `parts` are those of the name: v, wmma, the result's type, the shape, and the factors' types.
    Product(const Site& site, const std::vector<std::string_view>& parts)
        : wave_size_(site.wave_size),
          is_gfx12_(site.generation >= 12),
          depth_(parts[3] == "16x16x32" ? 32 : 16),
          a_(parts[4], site.instruction.number_of("neg_lo", 0, 0) != 0),
          b_(parts.back(), site.instruction.number_of("neg_lo", 0, 1) != 0),
          sum_(parts[2], true),
          high_half_(!is_gfx12_ && sum_.bits == 16 && site.instruction.number_of("op_sel", 0, 2) != 0 ? 16 : 0),
          clamps_(site.instruction.has("clamp")) {
        const Instruction& instruction = site.instruction;
        if (sum_.format && (instruction.has("neg_lo") || instruction.has("neg_hi") || clamps_)) {
            lacks_form();
        }
        const unsigned sum_registers = sum_spot(side - 1, 0).bit / 32 + 1;
        const unsigned factor_registers = factor_spot(0, depth_ - 1, a_).bit / 32 + 1;
        d_register_ = vector_register(instruction.operand(0), sum_registers);
        a_register_ = vector_register(instruction.operand(1), factor_registers);
        b_register_ = vector_register(instruction.operand(2), factor_registers);
        if (instruction.operand(3).is_vector()) {
            c_register_ = vector_register(instruction.operand(3), sum_registers);
        } else {
            c_constant_.emplace(instruction.operand(3), sum_.format == f16_format ? Type::f16 : Type::f32);
        }
    }

    [[nodiscard]] bool is_approximate() const { return sum_.format.has_value(); }

    void operator()(const Run& run) const {
        for (size_t wave = 0; wave < run.waves; ++wave) {
            if (run.exec(wave) != 0) {
                multiply(run, wave);
            }
        }
    }

private:
    /// Of row `line` of A, or column `line` of B. gfx11 wants copies in its other lanes, which are not read here.
    /// The order of k is the same for both, and so does not show in an exact sum.
    [[nodiscard]] Spot factor_spot(unsigned line, unsigned k, const Element& element) const {
        const unsigned per_lane =
            is_gfx12_ ? std::max(depth_ * side / wave_size_, element.bits == 4 ? 8U : 1U) : depth_;
        return {line + side * (k / per_lane), k % per_lane * element.bits};
    }

    [[nodiscard]] Spot sum_spot(unsigned row, unsigned column) const {
        const unsigned lane_groups = wave_size_ / side;
        if (!is_gfx12_) {
            return {column + side * (row % lane_groups), row / lane_groups * 32 + high_half_};
        }
        const unsigned rows_per_lane = side / lane_groups;
        return {column + side * (row / 8 + 2 * (row % 8 / rows_per_lane)), row % rows_per_lane * sum_.bits};
    }

    [[nodiscard]] uint32_t encoded(double value) const {
        if (sum_.format) {
            return static_cast<uint32_t>(Narrowing<uint64_t>(*sum_.format, Rounding::nearest_even)(as_bits(value)));
        }
        return static_cast<uint32_t>(
            static_cast<int64_t>(clamps_ ? std::clamp<double>(value, INT32_MIN, INT32_MAX) : value));
    }

    void multiply(const Run& run, size_t wave) const {
        const auto word_at = [&](unsigned first, Spot spot) -> uint32_t& {
            return run.vector(first + spot.bit / 32)[wave * wave_size_ + spot.lane];
        };
        const auto value_at = [&](unsigned first, Spot spot, const Element& element) {
            return element.value(word_at(first, spot) >> spot.bit % 32);
        };
        double a[side][2 * side];
        double b[side][2 * side];
        double sums[side][side];
        for (unsigned line = 0; line < side; ++line) {
            for (unsigned k = 0; k < depth_; ++k) {
                a[line][k] = value_at(a_register_, factor_spot(line, k, a_), a_);
                b[line][k] = value_at(b_register_, factor_spot(line, k, b_), b_);
            }
            for (unsigned column = 0; column < side; ++column) {
                sums[line][column] =
                    c_constant_ ? sum_.value(c_constant_->in(run, wave) >> (sum_.format == bf16_format ? 16 : 0))
                                : value_at(c_register_, sum_spot(line, column), sum_);
            }
        }
        for (unsigned row = 0; row < side; ++row) {
            for (unsigned column = 0; column < side; ++column) {
                const Spot spot = sum_spot(row, column);
                const double sum = std::inner_product(a[row], a[row] + depth_, b[column], sums[row][column]);
                uint32_t& word = word_at(d_register_, spot);
                word = static_cast<uint32_t>(word & ~(low_bits(sum_.bits) << spot.bit % 32)) | encoded(sum)
                                                                                                   << spot.bit % 32;
            }
        }
    }

    unsigned wave_size_;
    bool is_gfx12_;
    unsigned depth_;
    Element a_;
    Element b_;
    Element sum_;
    unsigned high_half_;
    bool clamps_;
    unsigned d_register_ = 0;
    unsigned a_register_ = 0;
    unsigned b_register_ = 0;
    unsigned c_register_ = 0;
    std::optional<Uniform> c_constant_;
};

}  // namespace

std::optional<Effect> lower_wmma(const Site& site) {
    const std::vector<std::string_view> parts = split(site.instruction.name, '_');
    if (parts.size() < 5 || parts[1] != "wmma") {
        return std::nullopt;
    }
    const Product product(site, parts);
    return Effect{.act = product, .is_approximate = product.is_approximate()};
}

}  // namespace assay::model::rdna
