#include "model/sass/linear_sums.hpp"

#include <algorithm>
#include <utility>

#include "model/core/shortcuts.hpp"

namespace assay::model::sm90 {
namespace {

/// A Linear that does not wrap.
struct Affine {
    int128 base = 0;
    int128 per_thread = 0;
    int128 per_group = 0;

    void add(const Affine& other, int128 factor) {
        base += other.base * factor;
        per_thread += other.per_thread * factor;
        per_group += other.per_group * factor;
    }

    /// What lies above its low word, if that is the same in all lanes.
    [[nodiscard]] std::optional<int128> high_part(const Batch& batch) const {
        const int128 across_threads = per_thread * (batch.threads_per_group() - 1);
        const int128 across_groups = per_group * (batch.groups() - 1);
        const int128 least = base + std::min<int128>(across_threads, 0) + std::min<int128>(across_groups, 0);
        const int128 most = base + std::max<int128>(across_threads, 0) + std::max<int128>(across_groups, 0);
        return least >> 32 == most >> 32 ? std::optional(least >> 32) : std::nullopt;
    }

    [[nodiscard]] Linear wrapped() const {
        return {static_cast<uint64_t>(base), static_cast<uint64_t>(per_thread), static_cast<uint64_t>(per_group)};
    }
};

/// Unless it `must_be_exact`, it is right only modulo 2^32.
std::optional<Affine> affine_of(const Batch& batch, Word word, bool is_signed, bool must_be_exact) {
    const Linear* linear = batch.linear(word.slot());
    if (linear == nullptr) {
        return std::nullopt;
    }
    const uint32_t bias = is_signed ? uint32_t{1} << 31 : 0;
    Affine value{static_cast<uint32_t>(linear->base + bias), sign_extend(linear->per_thread, 32),
                 sign_extend(linear->per_group, 32)};
    if (must_be_exact && !value.high_part(batch)) {
        return std::nullopt;
    }
    value.base -= bias;
    return value;
}

bool add_to(Affine& total, const Batch& batch, const Addend& addend, bool must_be_exact) {
    std::optional<Affine> value = affine_of(batch, addend.value, addend.is_signed, must_be_exact);
    std::optional<Affine> factor =
        addend.factor ? affine_of(batch, *addend.factor, addend.is_signed, must_be_exact) : Affine{1};
    if (!value || !factor) {
        return false;
    }
    if (!factor->wrapped().is_uniform()) {
        std::swap(value, factor);
    }
    const int128 scale = factor->base * (int128{1} << addend.shift);
    if (addend.complement != op::Complement::none) {
        total.base += UINT32_MAX * scale + (addend.complement == op::Complement::twos ? 1 : 0);
    }
    if (addend.is_cut_to_word && must_be_exact) {
        Affine shifted;
        shifted.add(*value, scale);
        const std::optional<int128> dropped = shifted.high_part(batch);
        if (!dropped) {
            return false;
        }
        total.base -= *dropped * (int128{1} << 32);
    }
    total.add(*value, addend.complement == op::Complement::none ? scale : -scale);
    return factor->wrapped().is_uniform();
}

}  // namespace

op::Complement complement_of(const Operand& source) {
    return source.is_negated ? op::Complement::twos
                             : (source.is_inverted ? op::Complement::ones : op::Complement::none);
}

void add_sum_shortcut(Builder& builder, std::vector<Addend> addends, SumResults results) {
    const bool wants_high = results.high || results.carry || results.second_carry;
    builder.step().shortcut = [addends = std::move(addends), results, wants_high](Batch& batch) {
        Affine total;
        if (!std::ranges::all_of(addends,
                                 [&](const Addend& addend) { return add_to(total, batch, addend, wants_high); })) {
            return false;
        }
        const std::optional<int128> high = wants_high ? total.high_part(batch) : 0;
        if (!high) {
            return false;
        }
        const auto set = [&](std::optional<Word> result, Linear value) {
            if (result) {
                batch.set_linear(result->slot(), value);
            }
        };
        set(results.low, total.wrapped());
        set(results.high, {static_cast<uint32_t>(*high)});
        set(results.carry, {*high >= 1 ? 1U : 0U});
        set(results.second_carry, {*high >= 2 ? 1U : 0U});
        return true;
    };
}

void add_access_shortcut(Builder& builder, Access access, size_t bytes, const Operand& address, Word data) {
    const std::vector<WordTerm> halves = builder.raw_run({.number = address.number}, 2);
    const Slot joined = builder.registers.linear_address;
    model::add_access_shortcut(builder.step(), Space::global, access, bytes,
                               {joined, static_cast<uint64_t>(address.value)}, data.slot());
    builder.step().shortcut = [low = Word(halves[0]), high = Word(halves[1]), joined,
                               access_at_once = std::move(builder.step().shortcut)](Batch& batch) {
        Affine where;
        if (!add_to(where, batch, {low}, true) || !add_to(where, batch, {.value = high, .shift = 32}, true)) {
            return false;
        }
        batch.set_linear(joined, where.wrapped());
        return access_at_once(batch);
    };
}

}  // namespace assay::model::sm90
