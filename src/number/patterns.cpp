#include "number/patterns.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "number/corners.hpp"
#include "number/float_format.hpp"

namespace assay {
namespace {

/// Draws the patterns of one unpacked type. Each draw is a statement of its own, to fix the order.
class PatternMaker {
public:
    explicit PatternMaker(ValueType type)
        : type_(info(type)), format_(float_format(type)), corners_(corner_values(type)), all_(low_bits(type_.bits)) {}

    Pattern draw(unsigned mood) {
        if (type_.kind == ValueKind::predicate) {
            return predicate(mood);
        }
        if (mood < 2) {
            return {all_};
        }
        if (mood < 6) {
            return mixed();
        }
        return is_float() ? float_of_mood(mood) : integer_of_mood(mood);
    }

private:
    [[nodiscard]] bool is_float() const { return type_.kind == ValueKind::floating; }

    unsigned below(size_t limit) { return mix(++draws_ * golden_step) % limit; }
    int between(int low, int high) { return low + static_cast<int>(below(high - low + 1)); }

    Pattern predicate(unsigned mood) {
        constexpr unsigned rarely = 32;
        switch (mood % 8) {
            case 0: return {0, 0, 0};
            case 1: return {0, 0, 1};
            case 2: return {0, 0, below(rarely) == 0};
            case 3: return {0, 0, below(rarely) != 0};
            default: return {1};
        }
    }

    /// `width` bits: random ones, then a tail that is exact, a tie, or just off either.
    Pattern rounding_tail(unsigned width) {
        if (width == 0) {
            return {};
        }
        const unsigned tail = 1 + below(width);
        const uint64_t head = low_bits(width) & ~low_bits(tail);
        const uint64_t half = uint64_t{1} << (tail - 1);
        const uint64_t tails[] = {0, half, half, half - 1, half | 1, low_bits(tail)};
        const uint64_t chosen = tails[below(std::size(tails))];
        return below(8) == 0 ? Pattern{0, 0, head | chosen} : Pattern{head, 0, chosen};
    }

    /// Finite, of either sign. An exponent below the normal range gives subnormals.
    Pattern with_exponent(int low, int high, bool round_tail) {
        const int highest = static_cast<int>(format_.max_finite() >> format_.fraction_bits);
        const int field = std::clamp(between(low, high) + format_.bias(), 0, highest);
        Pattern pattern = round_tail ? rounding_tail(format_.fraction_bits) : Pattern{format_.fraction_mask()};
        if (field == highest && !format_.has_infinity) {
            pattern = {format_.fraction_mask() - 1};
        }
        pattern.from_random |= format_.sign_bit();
        pattern.flipped |= static_cast<uint64_t>(field) << format_.fraction_bits;
        return pattern;
    }

    Pattern any_exponent() { return with_exponent(-format_.bias(), format_.bias(), true); }

    Pattern subnormal() { return {format_.sign_bit() | low_bits(1 + below(format_.fraction_bits))}; }

    Pattern integer_with_tail() {
        const unsigned top = below(type_.bits);
        Pattern pattern = rounding_tail(top);
        pattern.flipped |= uint64_t{1} << top;
        pattern.flipped ^= below(3) == 0 ? all_ : 0;
        return pattern;
    }

    Pattern like_previous() {
        const uint64_t sign = uint64_t{1} << (type_.bits - 1);
        const uint64_t nearby_exponents = uint64_t{3} << (is_float() ? format_.fraction_bits : type_.bits / 2);
        const uint64_t changes[] = {0, 0, 3, low_bits(type_.bits / 4), nearby_exponents};
        const uint64_t changed = changes[below(std::size(changes))];
        return {changed, all_, below(2) == 0 ? 0 : (is_float() ? sign : all_)};
    }

    Pattern mixed() {
        constexpr int beyond_every_integer = 65;
        switch (below(8)) {
            case 0:
            case 1: return {0, 0, corners_[below(corners_.size())]};
            case 2: return {3, 0, corners_[below(corners_.size())]};
            case 3: return like_previous();
            case 4: return is_float() ? with_exponent(-4, 4, true) : Pattern{63};
            case 5: return is_float() ? any_exponent() : integer_with_tail();
            case 6: return is_float() ? with_exponent(-26, beyond_every_integer, true) : integer_with_tail();
            default: return is_float() ? subnormal() : Pattern{all_};
        }
    }

    Pattern float_of_mood(unsigned mood) {
        const int bias = format_.bias();
        const int precision = static_cast<int>(format_.fraction_bits);
        const bool round_tail = below(3) == 0;
        const Pattern zero{format_.sign_bit()};
        switch (mood) {
            case 6: return with_exponent(-1, 1, false);
            case 7: return with_exponent(-4, 4, round_tail);
            case 8: return with_exponent(-std::min(bias, 20), std::min(bias / 2, 12), round_tail);
            case 9: return below(2) == 0 ? subnormal() : with_exponent(1 - bias, 3 - bias, round_tail);
            case 10: return with_exponent(bias - 2, bias + 1, round_tail);
            case 11:
                return with_exponent(-(bias + precision + 24) / 2, 2 - bias / 2, round_tail);  // Products underflow.
            case 12: return with_exponent(bias / 2 - 1, bias / 2 + 1, round_tail);             // Products overflow.
            case 13: return below(4) == 0 ? any_exponent() : zero;
            case 14: return below(32) == 0 ? subnormal() : zero;
            default: return with_exponent(-2, std::min(bias, precision + 2), true);  // Integers and halves.
        }
    }

    Pattern integer_of_mood(unsigned mood) {
        const uint64_t top = uint64_t{1} << (type_.bits - 1);
        switch (mood) {
            case 6:
            case 7: return {63};
            case 8: return {3};
            case 9: return {63, 0, below(2) == 0 ? 0 : all_};
            case 10: return {low_bits(type_.bits / 2), 0, below(2) == 0 ? top : top - 1};
            case 11: return {low_bits(1 + below(type_.bits))};
            case 12: return {0, 0, uint64_t{1} << below(type_.bits)};
            case 13: return below(4) == 0 ? Pattern{all_} : Pattern{};
            case 14: return {0, 0, below(64) == 0 ? 0 : all_};
            default: return integer_with_tail();
        }
    }

    const TypeInfo& type_;
    FloatFormat format_;
    std::vector<uint64_t> corners_;
    uint64_t all_;
    uint32_t draws_ = 0;
};

std::vector<Pattern> make_patterns(ValueType type) {
    const TypeInfo& packed = info(type);
    PatternMaker maker(packed.element);
    std::vector<Pattern> patterns(size_t{1} << (mood_bits + patterns_per_mood_bits));
    for (size_t index = 0; index < patterns.size(); ++index) {
        for (unsigned element = 0; element < packed.elements; ++element) {
            const Pattern drawn = maker.draw(index >> patterns_per_mood_bits);
            const unsigned shift = element * packed.element_bits();
            patterns[index].from_random |= drawn.from_random << shift;
            patterns[index].from_previous |= drawn.from_previous << shift;
            patterns[index].flipped |= drawn.flipped << shift;
        }
    }
    return patterns;
}

}  // namespace

const std::vector<Pattern>& patterns_of(ValueType type) {
    static std::mutex mutex;
    static std::map<ValueType, std::vector<Pattern>> tables;
    const std::lock_guard lock(mutex);
    std::vector<Pattern>& table = tables[type];
    if (table.empty()) {
        table = make_patterns(type);
    }
    return table;
}

}  // namespace assay
