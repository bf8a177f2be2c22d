#include "probe/tally.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace assay {
namespace {

constexpr size_t rows_per_block = 256;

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
        return;
    }
    inputs.reset(shared_inputs.size());
    for (size_t column = 0; column < columns.size(); ++column) {
        std::ranges::copy(shared_inputs.bytes(columns[column]), inputs.bytes(column).begin());
    }
    probe->run(inputs, outputs);
}

std::vector<uint64_t> RowComparer::Side::results(size_t row) const {
    std::vector<uint64_t> values(operands->outputs.size());
    std::ranges::transform(operands->outputs, values.begin(), [&](size_t column) { return outputs.get(row, column); });
    return values;
}

RowComparer::RowComparer(const Probe& a, const Probe& b, const Pairing& pairing, const DiffOptions& options)
    : a_{&a, &pairing.a, a.make_inputs(0), a.make_outputs(0)},
      b_{&b, &pairing.b, b.make_inputs(0), b.make_outputs(0)},
      most_examples_(options.examples) {
    for (const Column& output : pairing.outputs) {
        meters_.emplace_back(output.type, options.tolerance);
    }
}

void RowComparer::measure(size_t first, std::span<Difference> differences, std::span<uint8_t> differs) const {
    for (size_t output = 0; output < meters_.size(); ++output) {
        const size_t column = a_.operands->outputs[output];
        with_word_type(info(a_.outputs.columns()[column].type).bytes(), [&]<typename Word>(Word) {
            const Word* a = a_.outputs.as<Word>(column).data() + first;
            const Word* b = b_.outputs.as<Word>(b_.operands->outputs[output]).data() + first;
            if (std::memcmp(a, b, differs.size() * sizeof(Word)) == 0) {
                return;
            }
            // Listing the rows first keeps an unpredictable branch out of the loop.
            std::array<uint16_t, rows_per_block> rows{};
            size_t found = 0;
            for (size_t row = 0; row < differs.size(); ++row) {
                rows[found] = row;
                found += a[row] != b[row] ? 1 : 0;
            }
            for (const size_t row : std::span(rows).first(found)) {
                differences[row].include(meters_[output].between(a[row], b[row]));
                differs[row] = 1;
            }
        });
    }
}

void RowComparer::count(Difference difference, const Rows& inputs, uint64_t first_row, size_t row) {
    const auto example = [&] {
        return DiffExample{first_row + row, inputs.row(row), a_.results(row),
                           b_.results(row), difference.kind, difference.ulp};
    };
    ++tally_.classes[static_cast<size_t>(difference.kind)];
    if (difference.ulp != 0) {
        ++tally_.ulp_histogram[ulp_bin(difference.ulp)];
        if (!tally_.worst || difference.ulp > tally_.worst->ulp) {
            tally_.worst = example();
        }
    }
    if (difference.kind != DifferenceClass::tolerated && tally_.examples.size() < most_examples_) {
        tally_.examples.push_back(example());
    }
}

void RowComparer::compare(const Rows& inputs, uint64_t first_row) {
    a_.run(inputs);
    b_.run(inputs);
    std::array<Difference, rows_per_block> differences{};
    std::array<uint8_t, rows_per_block> differs{};
    for (size_t first = 0; first < inputs.size(); first += rows_per_block) {
        const size_t rows = std::min(rows_per_block, inputs.size() - first);
        measure(first, differences, std::span(differs).first(rows));
        for (size_t row = 0; const void* next = std::memchr(differs.data() + row, 1, rows - row); ++row) {
            row = static_cast<const uint8_t*>(next) - differs.data();
            differs[row] = 0;
            count(std::exchange(differences[row], {}), inputs, first_row + first, row);
        }
    }
}

}  // namespace assay
