#include "jobs/diff/host/accuracy.hpp"

#include <cmath>
#include <utility>

#include "lang/snippet_code.hpp"
#include "number/columns.hpp"
#include "number/lane_float.hpp"
#include "support/fail.hpp"
#include "support/simd.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

double height_of(const ErrorExtremes& extremes, size_t measure) {
    return std::array{std::max(-extremes.lowest_ulps, extremes.highest_ulps), extremes.absolute,
                      extremes.relative}[measure];
}

void widen_band(Accuracy::Band& band, Accuracy::Band other) {
    band = {std::min(band.lowest, other.lowest), std::max(band.highest, other.highest)};
}

}  // namespace

void Accuracy::add(const Accuracy& other) {
    for (size_t measure = 0; measure < measures; ++measure) {
        const auto height = [](const std::optional<Peak>& peak) {
            return peak ? std::pair(peak->estimate, ~peak->index) : std::pair(0.0, uint64_t{0});
        };
        peaks[measure] = std::ranges::max(peaks[measure], other.peaks[measure], {}, height);
    }
    for (const auto& [cell, band] : other.bands) {
        widen_band(bands[cell], band);
    }
    if (wrong_steps) {
        *wrong_steps += other.wrong_steps.value_or(0);
    }
    if (other.first_wrong_step && (!first_wrong_step || other.first_wrong_step->index < first_wrong_step->index)) {
        first_wrong_step = other.first_wrong_step;
    }
}

void AccuracyMeter::check_operands(const ExactFunction& function, const Snippet& snippet) {
    if (snippet.inputs().size() != function.arity || snippet.outputs().size() != 1) {
        bad_input(
            "{} takes {} and gives one result; the snippet's inputs are {} and its outputs {}; choose with --in and "
            "--out",
            function.name, counted(function.arity, "input"), column_names(snippet.inputs()),
            column_names(snippet.outputs()));
    }
    for (const std::vector<Column>* columns : {&snippet.inputs(), &snippet.outputs()}) {
        for (const Column& column : *columns) {
            const TypeInfo& type = info(column.type);
            if (type.elements > 1 || type.kind == ValueKind::untyped || type.kind == ValueKind::predicate) {
                bad_input(
                    "--exact needs single numbers, and {0} is {1}; give it a type, as in --{2} {0}:f32, or unpack it "
                    "in the snippet",
                    column.name, type.name, columns == &snippet.inputs() ? "in" : "out");
            }
        }
    }
}

AccuracyMeter::AccuracyMeter(const ExactFunction& function, Rounding rounding, const Candidate& candidate,
                             const InputCells& cells, const Sweep* sweep)
    : function_(function),
      candidate_(candidate),
      cells_(cells),
      sweep_(sweep),
      type_(candidate.snippet.outputs().front().type),
      scale_(type_),
      accuracy_{function.name, rounding} {
    for (const Column& input : candidate.snippet.inputs()) {
        input_types_.push_back(input.type);
    }
    if (cells.is_in_order() && candidate.snippet.code().is_per_thread) {
        accuracy_.wrong_steps = 0;
    }
    results_.before() = NAN;
}

uint64_t AccuracyMeter::result_at(const Block& block, size_t row) const {
    return with_word_type(info(type_).bytes(), [&]<typename Word>(Word) -> uint64_t {
        return load<Word>(block.results + row * sizeof(Word));
    });
}

Estimates AccuracyMeter::estimates(size_t rows) {
    return {values_.rows(), results_.rows(), rows};
}

ErrorColumns AccuracyMeter::errors() {
    return {errors_[Accuracy::ulp].rows(), errors_[Accuracy::absolute].rows(), errors_[Accuracy::relative].rows()};
}

void AccuracyMeter::estimate(const Block& block) {
    for (size_t input = 0; input < function_.arity; ++input) {
        widen(&block.chunk.inputs.bytes(input)[block.first * info(input_types_[input]).bytes()], input_types_[input],
              arguments_[input].rows(), block.rows);
    }
    widen(block.results, type_, results_.rows(), block.rows);
    function_.estimate({arguments_[0].rows(), arguments_[1].rows(), arguments_[2].rows()}, values_.rows(), block.rows);
}

void AccuracyMeter::decide(const Block& block, size_t row) {
    const ExactValue exact(function_, input_types_, block.chunk.inputs.row(block.first + row), accuracy_.rounding,
                           type_);
    const uint64_t result = result_at(block, row);
    const uint64_t correct = exact.is_nan() && std::isnan(results_.rows()[row]) ? result : exact.rounded();
    std::memcpy(block.correct + row * info(type_).bytes(), &correct, info(type_).bytes());
    const ExactValue::Errors found = exact.errors_of(result);
    errors().ulps[row] = found.ulp;
    errors().absolute[row] = found.absolute;
    errors().relative[row] = found.relative;
}

/// Returns whether any row is then undecided.
bool AccuracyMeter::mark_unestimated(size_t rows, bool has_undecided) {
    const double* const values = values_.rows();
    const auto is_missing = [values](size_t row) { return as_bits(values[row]) == as_bits(no_estimate); };
    const uint64_t missing = vectorised([&] {
        uint64_t count = 0;
        for (size_t row = 0; row < rows; ++row) {
            count += is_missing(row) ? 1 : 0;
        }
        return count;
    });
    for (size_t row = 0; missing != 0 && row < rows; ++row) {
        is_undecided_[row] = is_missing(row) || (has_undecided && is_undecided_[row] != 0) ? 1 : 0;
    }
    return has_undecided || missing != 0;
}

double AccuracyMeter::peak_so_far(size_t measure) const {
    const std::optional<Accuracy::Peak>& peak = accuracy_.peaks[measure];
    return peak ? peak->estimate : 0;
}

/// Most blocks are in one cell and hold no peak, so their extremes are all that counts. Returns false for the others.
bool AccuracyMeter::note_extremes_alone(const Block& block) {
    const std::optional<size_t> cell = cells_.common_cell(block.chunk.inputs, block.first, block.rows);
    if (!cell) {
        return false;
    }
    const ErrorExtremes extremes = extremes_of(estimates(block.rows), scale_, peak_so_far(Accuracy::relative));
    for (size_t measure = 0; measure < Accuracy::measures; ++measure) {
        if (height_of(extremes, measure) > peak_so_far(measure)) {
            return false;
        }
    }
    widen_band(accuracy_.bands[*cell], {extremes.lowest_ulps, extremes.highest_ulps});
    return true;
}

void AccuracyMeter::note_errors(const Block& block) {
    const Rows& inputs = block.chunk.inputs;
    const ErrorExtremes extremes = extremes_of(errors(), block.rows);
    for (size_t measure = 0; measure < Accuracy::measures; ++measure) {
        if (const double top = height_of(extremes, measure); top > peak_so_far(measure)) {
            const std::span column(errors_[measure].rows(), block.rows);
            const size_t row =
                std::ranges::find(column, top, [](double error) { return std::abs(error); }) - column.begin();
            accuracy_.peaks[measure] = {top, block.index(row), inputs.row(block.first + row), result_at(block, row)};
        }
    }
    if (const std::optional<size_t> cell = cells_.common_cell(inputs, block.first, block.rows)) {
        return widen_band(accuracy_.bands[*cell], {extremes.lowest_ulps, extremes.highest_ulps});
    }
    for (size_t row = 0; row < block.rows; ++row) {
        const double ulps = errors().ulps[row];
        widen_band(accuracy_.bands[cells_.cell_of(inputs.get(block.first + row, cells_.key()))], {ulps, ulps});
    }
}

void AccuracyMeter::keep_last_row(const Block& block) {
    for (Doubles* column : {&arguments_[cells_.key()], &results_, &values_}) {
        column->before() = column->rows()[block.rows - 1];
    }
    input_before_ = block.chunk.inputs.get(block.first + block.rows - 1, cells_.key());
    result_before_ = result_at(block, block.rows - 1);
}

void AccuracyMeter::recall_row_before(uint64_t index) {
    Chunk before{.inputs = Rows(candidate_.snippet.inputs(), 1)};
    sweep_->fill(index - 1, before.inputs);
    const Rows result = candidate_.run(before.inputs);
    const Block block{before, 0, 1, result.bytes(0).data(), nullptr};
    estimate(block);
    keep_last_row(block);
}

void AccuracyMeter::note_steps(const Block& block) {
    const auto wrong_within = [&](size_t rows) {
        return count_wrong_steps(estimates(rows), arguments_[cells_.key()].rows(), function_.slope,
                                 2 * function_.estimate_error);
    };
    const auto input_at = [&](size_t row) { return block.chunk.inputs.get(block.first + row, cells_.key()); };
    const uint64_t wrong = wrong_within(block.rows);
    *accuracy_.wrong_steps += wrong;
    for (size_t row = 0; wrong != 0 && !accuracy_.first_wrong_step; ++row) {
        if (wrong_within(row + 1) != 0) {
            accuracy_.first_wrong_step = {
                block.index(row),
                {row == 0 ? input_before_ : input_at(row - 1), input_at(row)},
                {row == 0 ? result_before_ : result_at(block, row - 1), result_at(block, row)}};
        }
    }
    keep_last_row(block);
}

void AccuracyMeter::measure(const Chunk& chunk, std::span<const std::byte> results, Rows& correct) {
    const size_t width = info(type_).bytes();
    const auto is_inexact_in_double = [](ValueType type) { return info(type).bits == 64 && type != ValueType::f64; };
    const bool needs_mpfr = width == sizeof(double) || std::ranges::any_of(input_types_, is_inexact_in_double);
    if (accuracy_.wrong_steps && std::exchange(next_index_, chunk.first_row + chunk.inputs.size()) != chunk.first_row) {
        recall_row_before(chunk.first_row);
    }
    for (size_t first = 0; first < chunk.inputs.size(); first += block_rows) {
        const Block block{chunk, first, std::min(block_rows, chunk.inputs.size() - first), &results[first * width],
                          &correct.bytes(0)[first * width]};
        estimate(block);
        bool has_undecided =
            needs_mpfr || round_estimates(estimates(block.rows), function_.estimate_error, type_, accuracy_.rounding,
                                          block.results, block.correct, is_undecided_.data());
        has_undecided = mark_unestimated(block.rows, has_undecided);
        if (has_undecided || !note_extremes_alone(block)) {
            measure_errors(estimates(block.rows), scale_, errors());
            for (size_t row = 0; has_undecided && row < block.rows; ++row) {
                if (needs_mpfr || is_undecided_[row] != 0) {
                    decide(block, row);
                }
            }
            note_errors(block);
        }
        if (accuracy_.wrong_steps) {
            note_steps(block);
        }
    }
}

Accuracy AccuracyMeter::finish() const {
    Accuracy accuracy = accuracy_;
    for (size_t measure = 0; measure < Accuracy::measures; ++measure) {
        if (std::optional<Accuracy::Peak>& peak = accuracy.peaks[measure]) {
            const ExactValue exact(function_, input_types_, peak->inputs, accuracy.rounding, type_);
            const ExactValue::Errors errors = exact.errors_of(peak->result);
            peak->error = std::array{std::abs(errors.ulp), errors.absolute, errors.relative}[measure];
            peak->true_value = exact.text();
        }
    }
    return accuracy;
}

}  // namespace assay
