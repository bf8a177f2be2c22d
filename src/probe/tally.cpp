#include "probe/tally.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include <utility>
#include "support/simd.hpp"

namespace assay {
namespace {

constexpr size_t rows_per_block = 1024;

}  // namespace

void Tally::add(const Tally& other, size_t most_examples) {
    std::ranges::transform(classes, other.classes, classes.begin(), std::plus());
    std::ranges::transform(ulp_histogram, other.ulp_histogram, ulp_histogram.begin(), std::plus());
    if (other.worst && (!worst || other.worst->ulp > worst->ulp ||
                        (other.worst->ulp == worst->ulp && other.worst->index < worst->index))) {
        worst = other.worst;
    }
    examples.insert(examples.end(), other.examples.begin(), other.examples.end());
    std::ranges::sort(examples, {}, &DiffExample::index);
    examples.resize(std::min(examples.size(), most_examples));
}

void RowComparer::Side::run(const Rows& shared_inputs) {
    const std::vector<size_t>& columns = operands->inputs;
    if (columns.size() == shared_inputs.columns().size() && std::ranges::is_sorted(columns)) {
        probe->run(shared_inputs, outputs);
    } else {
        inputs.reset(shared_inputs.size());
        for (size_t column = 0; column < columns.size(); ++column) {
            std::ranges::copy(shared_inputs.bytes(columns[column]), inputs.bytes(column).begin());
        }
        probe->run(inputs, outputs);
    }
    compared.clear();
    for (const size_t column : operands->outputs) {
        compared.emplace_back(outputs.bytes(column));
    }
}

std::vector<uint64_t> RowComparer::Side::results(size_t row) const {
    std::vector<uint64_t> values(operands->outputs.size());
    std::ranges::transform(operands->outputs, values.begin(), [&](size_t column) { return outputs.get(row, column); });
    return values;
}

RowComparer::RowComparer(const Probe& a, const Probe& b, const Pairing& pairing, const DiffOptions& options)
    : a_{&a, &pairing.a, a.make_inputs(0), a.make_outputs(0)},
      b_{&b, &pairing.b, b.make_inputs(0), b.make_outputs(0)},
      ordinary_(pairing.outputs),
      one_ulp_class_(options.tolerance.ulp > 0 ? DifferenceClass::tolerated : DifferenceClass::value),
      most_examples_(options.examples) {
    for (const Column& output : pairing.outputs) {
        meters_.emplace_back(output.type, options.tolerance);
    }
}

/// From then on, a difference of one ulp can be neither an example nor the worst.
bool RowComparer::is_settled() const {
    return tally_.worst && (tally_.examples.size() == most_examples_ || one_ulp_class_ == DifferenceClass::tolerated);
}

/// Flags the rows that differ, but for those that it can simply count. Returns false if all rows agree.
bool RowComparer::flag_rows(size_t first, std::span<uint8_t> flags) {
    bool any_differ = false;
    for (size_t output = 0; output < meters_.size(); ++output) {
        with_word_type(meters_[output].bytes(), [&]<typename Word>(Word) {
            const auto* a = reinterpret_cast<const Word*>(a_.compared[output].data()) + first;
            const auto* b = reinterpret_cast<const Word*>(b_.compared[output].data()) + first;
            if (std::memcmp(a, b, flags.size() * sizeof(Word)) == 0) {
                return;
            }
            const auto flag = [](const Word* x, const Word* y, uint8_t* out, size_t rows, Word mask, Word lowest,
                                 Word count) {
                uint32_t counted = 0;
                ASSAY_INDEPENDENT_LANES
                for (size_t row = 0; row < rows; ++row) {
                    const Word distance = std::max(x[row], y[row]) - std::min(x[row], y[row]);
                    const Word is_ordinary = static_cast<Word>((x[row] & mask) - lowest) < count ? 1 : 0;
                    const Word is_counted = distance == 1 ? is_ordinary : 0;
                    counted += is_counted;
                    out[row] |= distance == is_counted ? 0 : 1;
                }
                return counted;
            };
            const uint32_t counted =
                vectorised(flag, a, b, flags.data(), flags.size(), static_cast<Word>(ordinary_.magnitude_mask),
                           static_cast<Word>(ordinary_.first), static_cast<Word>(is_settled() ? ordinary_.count : 0));
            tally_.classes[static_cast<size_t>(one_ulp_class_)] += counted;
            tally_.ulp_histogram[0] += counted;
            any_differ = true;
        });
    }
    return any_differ;
}

void RowComparer::count(const Rows& inputs, uint64_t first_row, size_t row) {
    Difference difference;
    for (size_t output = 0; output < meters_.size(); ++output) {
        with_word_type(meters_[output].bytes(), [&]<typename Word>(Word) {
            difference.include(meters_[output].between(load<Word>(&a_.compared[output][row * sizeof(Word)]),
                                                       load<Word>(&b_.compared[output][row * sizeof(Word)])));
        });
    }
    ++tally_.classes[static_cast<size_t>(difference.kind)];
    if (difference.ulp != 0) {
        ++tally_.ulp_histogram[ulp_bin(difference.ulp)];
        if (!tally_.worst || difference.ulp > tally_.worst->ulp) {
            tally_.worst = DiffExample{.index = first_row + row, .kind = difference.kind, .ulp = difference.ulp};
        }
    }
    if (difference.kind != DifferenceClass::tolerated && tally_.examples.size() < most_examples_) {
        tally_.examples.push_back({.index = first_row + row, .kind = difference.kind, .ulp = difference.ulp});
        add_values(tally_.examples.back(), inputs, row);
    }
}

void RowComparer::add_values(DiffExample& example, const Rows& inputs, size_t row) const {
    example.inputs = inputs.row(row);
    example.a = a_.results(row);
    example.b = b_.results(row);
}

void RowComparer::compare(const Rows& inputs, uint64_t first_row) {
    a_.run(inputs);
    b_.run(inputs);
    std::array<uint8_t, rows_per_block> flags{};
    for (size_t first = 0; first < inputs.size(); first += rows_per_block) {
        const size_t rows = std::min(rows_per_block, inputs.size() - first);
        if (!flag_rows(first, std::span(flags).first(rows))) {
            continue;
        }
        for (size_t row = 0; row < rows; ++row) {
            if (row % sizeof(uint64_t) == 0 && load<uint64_t>(&flags[row]) == 0) {
                row += sizeof(uint64_t) - 1;
            } else if (std::exchange(flags[row], 0) != 0) {
                count(inputs, first_row, first + row);
            }
        }
    }
    // Where the distance rises steadily, each row is the worst in its turn; only the last needs its values.
    if (tally_.worst && tally_.worst->a.empty()) {
        add_values(*tally_.worst, inputs, tally_.worst->index - first_row);
    }
}

}  // namespace assay
