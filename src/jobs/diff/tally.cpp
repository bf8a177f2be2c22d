#include "jobs/diff/tally.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <utility>

#include "support/fail.hpp"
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

void Tally::put_in(DiffReport& report) const {
    report.different = std::accumulate(classes.begin() + 1, classes.end(), uint64_t{0});
    report.classes = classes;
    report.ulp_histogram = ulp_histogram;
    report.worst = worst;
    report.examples = examples;
}

void validate(const DiffOptions& options) {
    if (options.examples > DiffOptions::most_examples) {
        bad_input("{} examples are over the limit of {}", options.examples, DiffOptions::most_examples);
    }
    if (options.shard.index >= options.shard.count || options.shard.count > Shard::most) {
        bad_input("there is no shard {} of {}", options.shard.index + 1, options.shard.count);
    }
}

Tallier::Tallier(const std::vector<Column>& outputs, const DiffOptions& options, std::optional<RangeMap> ranges)
    : ordinary_(outputs),
      one_ulp_class_(options.tolerance.ulp > 0 ? DifferenceClass::tolerated : DifferenceClass::value),
      most_examples_(options.examples),
      ranges_(std::move(ranges)) {
    for (const Column& output : outputs) {
        meters_.emplace_back(output.type, options.tolerance);
    }
}

/// Whether a difference of one ulp in these rows can be neither an example nor the worst, and is in one range.
bool Tallier::may_simply_count(const Given& given, size_t first, size_t rows) const {
    if (!tally_.worst || one_ulp_class_ == DifferenceClass::tolerated) {
        return tally_.worst.has_value();
    }
    return tally_.examples.size() == most_examples_ &&
           (!ranges_ || ranges_->cells.common_cell(given.inputs, first, rows));
}

/// The first and last of the rows that were simply counted stand for all.
void Tallier::note_counted(const Given& given, size_t first, std::span<const uint8_t> flags, uint64_t count) {
    const auto is_counted = [&](size_t row) { return flags[row] == 0 && difference_at(given, first + row).ulp == 1; };
    size_t low = 0;
    size_t high = flags.size() - 1;
    while (!is_counted(low)) {
        ++low;
    }
    while (!is_counted(high)) {
        --high;
    }
    for (const auto& [row, share] : {std::pair(first + low, count), {first + high, 0}}) {
        ranges_->note(given.inputs, row, {.index = given.first_row + row, .kind = one_ulp_class_, .ulp = 1}, share);
    }
}

/// Flags the rows that differ, but for those that it can simply count. Returns false if all rows agree.
bool Tallier::flag_rows(const Given& given, size_t first, std::span<uint8_t> flags) {
    bool any_differ = false;
    for (size_t output = 0; output < meters_.size(); ++output) {
        with_word_type(meters_[output].bytes(), [&]<typename Word>(Word) {
            const auto* a = reinterpret_cast<const Word*>(given.a[output].data()) + first;
            const auto* b = reinterpret_cast<const Word*>(given.b[output].data()) + first;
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
                           static_cast<Word>(ordinary_.first),
                           static_cast<Word>(may_simply_count(given, first, flags.size()) ? ordinary_.count : 0));
            tally_.classes[static_cast<size_t>(one_ulp_class_)] += counted;
            tally_.ulp_histogram[0] += counted;
            if (counted != 0 && ranges_ && one_ulp_class_ != DifferenceClass::tolerated) {
                note_counted(given, first, flags, counted);
            }
            any_differ = true;
        });
    }
    return any_differ;
}

Difference Tallier::difference_at(const Given& given, size_t row) const {
    Difference difference;
    for (size_t output = 0; output < meters_.size(); ++output) {
        with_word_type(meters_[output].bytes(), [&]<typename Word>(Word) {
            difference.include(meters_[output].between(load<Word>(&given.a[output][row * sizeof(Word)]),
                                                       load<Word>(&given.b[output][row * sizeof(Word)])));
        });
    }
    return difference;
}

void Tallier::count(const Given& given, size_t row) {
    const Difference difference = difference_at(given, row);
    const auto example = [&] {
        return DiffExample{.index = given.first_row + row, .kind = difference.kind, .ulp = difference.ulp};
    };
    ++tally_.classes[static_cast<size_t>(difference.kind)];
    if (difference.ulp != 0) {
        ++tally_.ulp_histogram[ulp_bin(difference.ulp)];
        if (!tally_.worst || difference.ulp > tally_.worst->ulp) {
            tally_.worst = example();
        }
    }
    if (difference.kind == DifferenceClass::tolerated) {
        return;
    }
    if (tally_.examples.size() < most_examples_) {
        add_values(tally_.examples.emplace_back(example()), given);
    }
    if (ranges_) {
        ranges_->note(given.inputs, row, example());
    }
}

void Tallier::add_values(DiffExample& example, const Given& given) const {
    const size_t row = example.index - given.first_row;
    example.inputs = given.inputs.row(row);
    for (const auto& [values, columns] : {std::pair(&example.a, &given.a), {&example.b, &given.b}}) {
        values->assign(meters_.size(), 0);
        for (size_t output = 0; output < meters_.size(); ++output) {
            std::memcpy(&(*values)[output], &(*columns)[output][row * meters_[output].bytes()],
                        meters_[output].bytes());
        }
    }
}

void Tallier::compare(const Rows& inputs, uint64_t first_row, const ColumnBytes& a, const ColumnBytes& b) {
    const Given given{inputs, first_row, a, b};
    std::array<uint8_t, rows_per_block> flags{};
    for (size_t first = 0; first < inputs.size(); first += rows_per_block) {
        const size_t rows = std::min(rows_per_block, inputs.size() - first);
        if (!flag_rows(given, first, std::span(flags).first(rows))) {
            continue;
        }
        for (size_t row = 0; row < rows; ++row) {
            if (row % sizeof(uint64_t) == 0 && load<uint64_t>(&flags[row]) == 0) {
                row += sizeof(uint64_t) - 1;
            } else if (std::exchange(flags[row], 0) != 0) {
                count(given, first + row);
            }
        }
    }
    // Where the distance rises steadily, each row is the worst in its turn; only the last needs its values.
    if (tally_.worst && tally_.worst->a.empty()) {
        add_values(*tally_.worst, given);
    }
    if (ranges_) {
        ranges_->note_tried(inputs);
        ranges_->complete([&](DiffExample& witness) { add_values(witness, given); });
    }
}

}  // namespace assay
