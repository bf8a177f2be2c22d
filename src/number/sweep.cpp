#include "number/sweep.hpp"

#include <algorithm>
#include <cmath>

#include "number/columns.hpp"
#include "number/corners.hpp"
#include "number/float_format.hpp"
#include "number/order.hpp"
#include "support/fail.hpp"
#include "support/simd.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

Axis list_axis(ValueType type, std::vector<uint64_t> values) {
    const uint64_t last_digit = values.size() - 1;
    return {.type = type, .kind = Axis::Kind::list, .last_digit = last_digit, .values = std::move(values)};
}

Axis range_axis(const Column& column, SweepOptions::Range range) {
    const TypeInfo& type = info(column.type);
    if (type.elements > 1) {
        bad_input("input {} is {}, and packed values have no order; drop its range, or fix its value",
                  in_quotes(column.name), type.name);
    }
    if (type.kind == ValueKind::floating) {
        const FloatFormat format = float_format(column.type);
        if (format.is_nan(range.low) || format.is_nan(range.high)) {
            bad_input("the range of {} ends in a NaN; use numbers, -inf or inf", in_quotes(column.name));
        }
    }
    const ValueOrder order(column.type);
    if (std::max(range.low, range.high) > low_bits(type.bits) || order.rank(range.low) > order.rank(range.high)) {
        bad_input("the range of {} is empty as {}: {} is above {}; give the lower end first", in_quotes(column.name),
                  type.name, format_value(range.low, column.type), format_value(range.high, column.type));
    }
    return {.type = column.type,
            .kind = Axis::Kind::range,
            .first_rank = order.rank(range.low),
            .last_digit = order.rank(range.high) - order.rank(range.low)};
}

Axis make_axis(const Column& column, const SweepOptions& options) {
    const auto range = options.ranges.find(column.name);
    const uint64_t all = low_bits(info(column.type).bits);
    if (const auto given = options.values.find(column.name); given != options.values.end()) {
        if (range != options.ranges.end()) {
            bad_input("input {} has both a range and values; give one of them", in_quotes(column.name));
        }
        if (given->second.empty() || *std::ranges::max_element(given->second) > all) {
            bad_input("input {} needs one or more values that fit {}", in_quotes(column.name), info(column.type).name);
        }
        return list_axis(column.type, given->second);
    }
    const bool has_range = range != options.ranges.end();
    Axis axis = has_range ? range_axis(column, range->second) : Axis{.type = column.type, .last_digit = all};
    if (options.mode != SweepOptions::Mode::edges) {
        return axis;
    }
    std::vector<uint64_t> corners = corner_values(column.type);
    if (has_range) {
        const ValueOrder order(column.type);
        std::erase_if(corners, [&](uint64_t bits) { return order.rank(bits) - axis.first_rank > axis.last_digit; });
        corners.insert(corners.end(), {range->second.low, range->second.high});
        std::ranges::sort(corners);
        corners.erase(std::unique(corners.begin(), corners.end()), corners.end());
    }
    return list_axis(column.type, std::move(corners));
}

}  // namespace

Sweep::Sweep(std::vector<Column> columns, const SweepOptions& options)
    : columns_(std::move(columns)), mode_(options.mode), seed_(options.seed) {
    for (const auto& entry : options.ranges) {
        input_named(columns_, entry.first);
    }
    for (const auto& entry : options.values) {
        input_named(columns_, entry.first);
    }
    double combinations_log2 = 0;
    for (const Column& column : columns_) {
        combinations_log2 +=
            std::log2(static_cast<double>(axes_.emplace_back(make_axis(column, options)).last_digit) + 1);
    }
    if (is_random()) {
        size_ = options.count;
        if (size_ == 0 || size_ > SweepOptions::most_inputs) {
            bad_input("a random sweep takes from 1 input to the limit of 2^40, not {}", with_commas(size_));
        }
        return;
    }
    for (auto axis = axes_.rbegin(); axis != axes_.rend(); ++axis) {
        if (axis->last_digit >= SweepOptions::most_inputs / size_) {
            bad_input(
                "inputs {} have 2^{:.4g} combinations, over the limit of 2^40; narrow one with --range "
                "NAME=LO:HI, fix one with NAME=V, or use --random N",
                column_names(columns_), combinations_log2);
        }
        axis->stride = size_;
        size_ *= axis->last_digit + 1;
    }
}

uint32_t Sweep::key(uint32_t stream, uint32_t high) const {
    const uint32_t seed_word = mix(static_cast<uint32_t>(seed_) + golden_step) ^ static_cast<uint32_t>(seed_ >> 32);
    return mix(seed_word + stream * golden_step) + high * golden_step * (2 * stream + 1);
}

bool Sweep::follows_previous(size_t index) const {
    return index > 0 && info(axes_[index - 1].type).bits == info(axes_[index].type).bits;
}

template <typename Word>
void Sweep::fill_grid(const Axis& axis, uint64_t first, std::span<Word> column) const {
    const ValueOrder order(axis.type);
    const auto value = [&](uint64_t digit) {
        if (axis.kind == Axis::Kind::list) {
            return static_cast<Word>(axis.values[digit]);
        }
        return static_cast<Word>(axis.kind == Axis::Kind::range ? order.bits(axis.first_rank + digit) : digit);
    };
    uint64_t digit = first / axis.stride % (axis.last_digit + 1);
    if (axis.last_digit == 0) {
        std::ranges::fill(column, value(0));
        return;
    }
    if (axis.stride == 1 && axis.kind == Axis::Kind::range) {
        for (; !column.empty(); digit = 0) {
            const size_t count = std::min<uint64_t>(axis.last_digit - digit, column.size() - 1) + 1;
            vectorised([order, count, out = column.data(), rank = axis.first_rank + digit] {
                for (size_t row = 0; row < count; ++row) {
                    out[row] = static_cast<Word>(order.bits(rank + row));
                }
            });
            column = column.subspan(count);
        }
        return;
    }
    const bool counts_up = axis.stride == 1 && axis.kind == Axis::Kind::all;
    uint64_t run = counts_up ? axis.last_digit + 1 - digit : axis.stride - first % axis.stride;
    while (!column.empty()) {
        run = std::min<uint64_t>(run, column.size());
        vectorised(
            [](Word* out, size_t count, Word next, Word step) {
                for (size_t row = 0; row < count; ++row, next += step) {
                    out[row] = next;
                }
            },
            column.data(), run, value(digit), static_cast<Word>(counts_up ? 1 : 0));
        column = column.subspan(run);
        digit = counts_up || digit == axis.last_digit ? 0 : digit + 1;
        run = counts_up ? axis.last_digit + 1 : axis.stride;
    }
}

template <typename Word>
void Sweep::fill_random(size_t index, uint64_t first, Rows& rows) const {
    constexpr uint32_t rows_per_mood = 1 << rows_per_mood_bits;
    const Axis& axis = axes_[index];
    const ValueOrder order(axis.type);
    const Pattern* const all_patterns = patterns_of(axis.type).data();
    Word* out = rows.as<Word>(index).data();
    const Word* previous = follows_previous(index) ? rows.as<Word>(index - 1).data() : nullptr;

    for (size_t done = 0; done < rows.size();) {
        const auto low = static_cast<uint32_t>(first + done);
        const auto high = static_cast<uint32_t>((first + done) >> 32);
        const size_t count = std::min<size_t>(rows_per_mood - low % rows_per_mood, rows.size() - done);
        uint32_t words[streams_per_input][rows_per_mood];
        const bool needs_high = sizeof(Word) == sizeof(uint64_t) || axis.kind == Axis::Kind::range;
        const auto draw = [](uint32_t* word, uint32_t first_low, uint32_t row_key, uint32_t stream_key) {
            for (uint32_t row = 0; row < rows_per_mood; ++row) {
                word[row] = mix(mix((first_low + row) ^ row_key) + stream_key);
            }
        };
        for (const Stream which : {choice_stream, low_stream, high_stream}) {
            if (which != high_stream || needs_high) {
                vectorised(draw, words[which], low, key(0, 0), key(stream(index, which), high));
            }
        }
        const uint32_t group_word = mix(mix((low >> rows_per_mood_bits) ^ key(0, 0)) + key(mood_stream, high));
        const uint32_t mood = group_word * mood_multiplier(group_word % 2 == 1 ? index : 0) >> (32 - mood_bits);
        const Pattern* const patterns = all_patterns + (mood << patterns_per_mood_bits);

        const bool is_unrestricted = axis.kind == Axis::Kind::all;
        for (size_t row = 0; row < count; ++row, ++done) {
            const uint64_t random = (needs_high ? uint64_t{words[high_stream][row]} << 32 : 0) | words[low_stream][row];
            const uint32_t choice = words[choice_stream][row];
            uint64_t value = patterns[choice >> (32 - patterns_per_mood_bits)].apply(
                random, previous == nullptr ? 0 : previous[done]);
            if (is_unrestricted) {
                out[done] = static_cast<Word>(value);
                continue;
            }
            if (axis.kind == Axis::Kind::list) {
                value = axis.values[choice * axis.values.size() >> 32];
            } else if (order.rank(value) - axis.first_rank > axis.last_digit) {
                value =
                    order.bits(axis.first_rank + static_cast<uint64_t>(random * (uint128{axis.last_digit} + 1) >> 64));
            }
            out[done] = static_cast<Word>(value);
        }
    }
}

void Sweep::fill(uint64_t first, Rows& rows) const {
    for (size_t index = 0; index < axes_.size(); ++index) {
        with_word_type(info(axes_[index].type).bytes(), [&]<typename Word>(Word) {
            if (is_random()) {
                fill_random<Word>(index, first, rows);
            } else {
                fill_grid(axes_[index], first, rows.as<Word>(index));
            }
        });
    }
}

std::string Sweep::description() const {
    std::string text = is_random() ? fmt::format("random {} seed {}", size_, seed_) : "grid";
    for (const Axis& axis : axes_) {
        text += fmt::format("; {} ", info(axis.type).name);
        switch (axis.kind) {
            case Axis::Kind::all: text += "all"; break;
            case Axis::Kind::range: text += fmt::format("ranks {} +{}", axis.first_rank, axis.last_digit); break;
            case Axis::Kind::list: text += fmt::format("{:x}", fmt::join(axis.values, ",")); break;
        }
    }
    return text;
}

}  // namespace assay
