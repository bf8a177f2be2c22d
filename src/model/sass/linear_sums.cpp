#include "model/sass/linear_sums.hpp"

#include <algorithm>
#include <utility>

namespace assay::model::sm90 {
namespace {

void add(Linear& total, Linear value, uint64_t factor) {
    total.base += value.base * factor;
    total.per_thread += value.per_thread * factor;
    total.per_group += value.per_group * factor;
}

/// How far below and above its base a value goes. Its steps must be small.
std::pair<int64_t, int64_t> reach_of(const Batch& batch, Linear value) {
    const auto across_threads = static_cast<int64_t>(value.per_thread * (batch.threads_per_group() - 1));
    const auto across_groups = static_cast<int64_t>(value.per_group * (batch.groups() - 1));
    return {std::min<int64_t>(across_threads, 0) + std::min<int64_t>(across_groups, 0),
            std::max<int64_t>(across_threads, 0) + std::max<int64_t>(across_groups, 0)};
}

/// The high word of a value of 64 bits, if that is the same in all lanes.
std::optional<uint32_t> common_high_word(const Batch& batch, Linear value) {
    const auto is_small = [](uint64_t step) { return step + UINT32_MAX <= 2 * uint64_t{UINT32_MAX}; };
    if (!is_small(value.per_thread) || !is_small(value.per_group)) {
        return std::nullopt;
    }
    const auto [down, up] = reach_of(batch, value);
    const int64_t first = static_cast<uint32_t>(value.base);
    return first + down >= 0 && first + up <= UINT32_MAX ? std::optional<uint32_t>(value.base >> 32) : std::nullopt;
}

/// Extends a word to 64 bits. Unless it `must_be_exact`, only the low word is right.
bool extend(Linear& value, const Batch& batch, Word word, bool is_signed, bool must_be_exact) {
    const Linear* linear = batch.linear(word.slot());
    if (linear == nullptr) {
        return false;
    }
    const auto step = [](uint64_t bits) { return static_cast<uint64_t>(sign_extend(bits, 32)); };
    const uint32_t bias = is_signed ? uint32_t{1} << 31 : 0;
    value = {static_cast<uint32_t>(linear->base + bias), step(linear->per_thread), step(linear->per_group)};
    const bool is_right = !must_be_exact || value.is_uniform() || common_high_word(batch, value);
    value.base -= bias;
    return is_right;
}

bool add_to(Linear& total, const Batch& batch, const Addend& addend, bool must_be_exact) {
    Linear value;
    Linear factor{1};
    if (!extend(value, batch, addend.value, addend.is_signed, must_be_exact) ||
        (addend.factor && !extend(factor, batch, *addend.factor, addend.is_signed, must_be_exact))) {
        return false;
    }
    if (!factor.is_uniform()) {
        std::swap(value, factor);
    }
    const uint64_t scale = factor.base << addend.shift;
    if (addend.complement != op::Complement::none) {
        total.base += UINT32_MAX * scale + (addend.complement == op::Complement::twos ? 1 : 0);
    }
    if (addend.is_cut_to_word && must_be_exact) {
        Linear shifted;
        add(shifted, value, scale);
        const std::optional<uint32_t> dropped = common_high_word(batch, shifted);
        if (!dropped) {
            return false;
        }
        total.base -= uint64_t{*dropped} << 32;
    }
    add(total, value, addend.complement == op::Complement::none ? scale : 0 - scale);
    return factor.is_uniform();
}

}  // namespace

op::Complement complement_of(const Operand& source) {
    return source.is_negated ? op::Complement::twos
                             : (source.is_inverted ? op::Complement::ones : op::Complement::none);
}

void add_sum_shortcut(Builder& builder, std::vector<Addend> addends, SumResults results) {
    std::erase_if(addends, [zero = builder.registers.slots.constant(0, false)](const Addend& addend) {
        return addend.value.index == zero.index && addend.complement == op::Complement::none;
    });
    const bool wants_high = results.high || results.carry || results.second_carry;
    builder.step().shortcut = [addends = std::move(addends), results, wants_high](Batch& batch) {
        Linear total;
        for (const Addend& addend : addends) {
            if (!add_to(total, batch, addend, wants_high)) {
                return false;
            }
        }
        const std::optional<uint32_t> high = wants_high ? common_high_word(batch, total) : 0;
        if (!high) {
            return false;
        }
        const auto set = [&](std::optional<Word> result, Linear value) {
            if (result) {
                batch.set_linear(result->slot(), value);
            }
        };
        set(results.low, total);
        set(results.high, {*high});
        set(results.carry, {*high >= 1 ? 1U : 0U});
        set(results.second_carry, {*high >= 2 ? 1U : 0U});
        return true;
    };
}

void add_comparison_shortcut(Builder& builder, bool is_signed, Relations accepted, Word a, Word b, Word outcome) {
    builder.step().shortcut = [=](Batch& batch) {
        Linear difference;
        Linear second;
        if (!extend(difference, batch, a, is_signed, true) || !extend(second, batch, b, is_signed, true)) {
            return false;
        }
        add(difference, second, UINT64_MAX);
        const auto [down, up] = reach_of(batch, difference);
        const int64_t least = static_cast<int64_t>(difference.base) + down;
        const int64_t most = static_cast<int64_t>(difference.base) + up;
        const Relations possible = (least < 0 ? relation::less : 0) | (least <= 0 && most >= 0 ? relation::equal : 0) |
                                   (most > 0 ? relation::greater : 0);
        const Relations holding = possible & accepted;
        if (holding != 0 && holding != possible) {
            return false;
        }
        batch.set_linear(outcome.slot(), {holding != 0 ? 1U : 0U});
        return true;
    };
}

std::optional<Linear> linear_pair(const Batch& batch, Word low, Word high) {
    Linear pair;
    Linear above;
    if (!extend(pair, batch, low, false, true) || !extend(above, batch, high, false, false)) {
        return std::nullopt;
    }
    add(pair, above, uint64_t{1} << 32);
    return pair;
}

}  // namespace assay::model::sm90
