#include "probe/host/accuracy.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "isa/snippet_code.hpp"
#include "number/columns.hpp"
#include "number/lane_float.hpp"
#include "support/fail.hpp"
#include "support/simd.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

bool is_float(ValueType type) {
    return info(type).kind == ValueKind::floating;
}

void widen(const std::byte* bytes, ValueType type, double* values, size_t count) {
    with_word_type(info(type).bytes(), [&]<typename Word>(Word) {
        const auto fill = [=](const auto& value_of) {
            vectorised([=] {
                ASSAY_INDEPENDENT_LANES
                for (size_t row = 0; row < count; ++row) {
                    values[row] = static_cast<double>(value_of(load<Word>(bytes + row * sizeof(Word))));
                }
            });
        };
        if (info(type).kind == ValueKind::signed_integer) {
            fill([](Word bits) { return static_cast<std::make_signed_t<Word>>(bits); });
        } else if (!is_float(type)) {
            fill(std::identity());
        } else if constexpr (sizeof(Word) >= sizeof(float)) {
            fill([](Word bits) { return as_float(bits); });
        } else {
            fill([format = float_format(type)](Word bits) { return to_double(format, bits); });
        }
    });
}

/// Calls `use` with a function that rounds a double to the type's bits, which are at most 32.
template <typename Use>
void with_rounder(ValueType type, Rounding rounding, const Use& use) {
    if (type == ValueType::f32 && rounding == Rounding::nearest_even) {
        return use([](double value) { return as_bits(static_cast<float>(value)); });
    }
    if (is_float(type)) {
        return use([narrow = Narrowing<uint64_t>(rounding_format(type).first, rounding),
                    padding = rounding_format(type).second](double value) {
            return static_cast<uint32_t>(narrow(as_bits(value)) << padding);
        });
    }
    use([rounding, range = finite_range(type)](double value) {
        const bool goes_up = rounding == Rounding::up || (rounding == Rounding::toward_zero && value < 0);
        const double whole = rounding == Rounding::nearest_even ? std::nearbyint(value)
                                                                : (goes_up ? std::ceil(value) : std::floor(value));
        return static_cast<uint32_t>(
            static_cast<int64_t>(std::isnan(whole) ? 0 : std::clamp(whole, range.first, range.second)));
    });
}

struct Estimates {
    const double* values;
    const double* results;
    size_t rows;
};

/// Rounds both ends of each estimate's margin. Where they agree, that is the correct result.
template <typename Word, typename Round>
void round_estimates(Estimates given, double margin, Round round, const Word* own, Word* correct,
                     uint32_t* is_undecided) {
    ASSAY_INDEPENDENT_LANES
    for (size_t row = 0; row < given.rows; ++row) {
        const double value = given.values[row];
        const Word result = own[row];
        const uint32_t low = round(value * (1 - margin));
        const double other = given.results[row];
        const double unless_both_are_nan = std::isnan(value) ? other : 0;
        correct[row] = std::isnan(unless_both_are_nan) ? result : static_cast<Word>(low);
        is_undecided[row] = low ^ round(value * (1 + margin));
    }
}

/// A type's landmarks. An integer's ulp is that of its values' lowest binade.
struct Scale {
    double lowest;
    double highest;
    double smallest_normal = 1;
    double last_binade = 1;
    double binade_ulps = 1;

    explicit Scale(ValueType type) : lowest(finite_range(type).first), highest(finite_range(type).second) {
        if (const FloatFormat format = rounding_format(type).first; is_float(type)) {
            smallest_normal = to_double(format, format.min_normal());
            last_binade = highest;
            binade_ulps = static_cast<double>(format.min_normal());
        }
    }
};

void measure_errors(Estimates given, Scale scale, double* ulps, double* absolute, double* relative) {
    ASSAY_INDEPENDENT_LANES
    for (size_t row = 0; row < given.rows; ++row) {
        const double value = given.values[row];
        double error = given.results[row] - value;
        error = value >= scale.lowest ? error : 0;
        error = value <= scale.highest ? error : 0;
        error = std::abs(error) < INFINITY ? error : 0;
        const double size = std::abs(value) > scale.smallest_normal ? std::abs(value) : scale.smallest_normal;
        const double binade = size < scale.last_binade ? size : scale.last_binade;
        ulps[row] =
            error * as_float(2 * f64_format.one() - (as_bits(binade) & f64_format.infinity())) * scale.binade_ulps;
        absolute[row] = std::abs(error);
        relative[row] = (std::abs(value) >= scale.smallest_normal ? std::abs(error) : 0) / size;
    }
}

/// For each row and the one before: below 0 if the results go against the function. One with no single slope goes the
/// way of its estimates, where those are far enough apart to tell.
void measure_steps(Estimates given, const double* inputs, double slope, double* agreement) {
    const auto sign_of = [](double step, double least) { return step > least ? 1.0 : (step < -least ? -1.0 : 0.0); };
    if (slope != 0) {
        ASSAY_INDEPENDENT_LANES
        for (size_t row = 0; row < given.rows; ++row) {
            agreement[row] =
                slope * sign_of(inputs[row + 1] - inputs[row], 0) * (given.results[row + 1] - given.results[row]);
        }
        return;
    }
    ASSAY_INDEPENDENT_LANES
    for (size_t row = 0; row < given.rows; ++row) {
        const double direction = sign_of(given.values[row + 1] - given.values[row],
                                         std::abs(given.values[row]) * ExactFunction::estimate_error);
        agreement[row] = direction * (given.results[row + 1] - given.results[row]);
    }
}

/// The largest of the values times `sign`, or 0. As integers, those above 0 keep their order, and the loop vectorises.
double largest(const double* values, size_t count, double sign) {
    return std::bit_cast<double>(vectorised([=] {
        int64_t top = 0;
        for (size_t row = 0; row < count; ++row) {
            top = std::max(top, std::bit_cast<int64_t>(sign * values[row]));
        }
        return top;
    }));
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
            function.name(), counted(function.arity, "input"), column_names(snippet.inputs()),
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

AccuracyMeter::AccuracyMeter(const ExactFunction& function, Rounding rounding, const Probe& probe,
                             const InputCells& cells, const Sweep* sweep)
    : function_(function),
      probe_(probe),
      cells_(cells),
      sweep_(sweep),
      type_(probe.snippet().outputs().front().type),
      accuracy_{std::string(function.name()), rounding} {
    for (const Column& input : probe.snippet().inputs()) {
        input_types_.push_back(input.type);
    }
    if (cells.is_in_order() && probe.snippet().code().is_per_thread) {
        accuracy_.wrong_steps = 0;
    }
    results_.front() = NAN;
}

uint64_t AccuracyMeter::result_at(const Block& block, size_t row) const {
    return with_word_type(info(type_).bytes(), [&]<typename Word>(Word) -> uint64_t {
        return load<Word>(block.results + row * sizeof(Word));
    });
}

void AccuracyMeter::estimate(const Block& block) {
    const double margin = function_.estimate_is_exact ? 0 : ExactFunction::estimate_error;
    const Estimates given{&values_[1], &results_[1], block.rows};
    with_word_type(info(type_).bytes(), [&]<typename Word>(Word) {
        with_rounder(type_, accuracy_.rounding, [&](auto round) {
            vectorised([&] {
                round_estimates(given, margin, round, reinterpret_cast<const Word*>(block.results),
                                reinterpret_cast<Word*>(block.correct), is_undecided_.data());
            });
        });
    });
    // A double's own overflow or underflow matters only then.
    for (size_t row = 0; accuracy_.rounding != Rounding::nearest_even && margin != 0 && row < block.rows; ++row) {
        is_undecided_[row] |= given.values[row] == 0 || std::isinf(given.values[row]) ? 1 : 0;
    }
    const Scale scale(type_);
    vectorised([&] {
        measure_errors(given, scale, &errors_[Accuracy::ulp][1], &errors_[Accuracy::absolute][1],
                       &errors_[Accuracy::relative][1]);
    });
}

void AccuracyMeter::decide(const Block& block, size_t row) {
    const ExactValue exact(function_, input_types_, block.chunk.inputs.row(block.first + row), accuracy_.rounding);
    const uint64_t result = result_at(block, row);
    const uint64_t correct = exact.is_nan() && std::isnan(results_[row + 1]) ? result : exact.rounded(type_);
    std::memcpy(block.correct + row * info(type_).bytes(), &correct, info(type_).bytes());
    const ExactValue::Errors errors = exact.errors_of(result, type_);
    errors_[Accuracy::ulp][row + 1] = errors.ulp;
    errors_[Accuracy::absolute][row + 1] = errors.absolute;
    errors_[Accuracy::relative][row + 1] = errors.relative;
}

void AccuracyMeter::note_errors(const Block& block) {
    const Rows& inputs = block.chunk.inputs;
    const double* const ulps = &errors_[Accuracy::ulp][1];
    const Accuracy::Band band{-largest(ulps, block.rows, -1), largest(ulps, block.rows, 1)};
    for (size_t measure = 0; measure < Accuracy::measures; ++measure) {
        const double* const errors = &errors_[measure][1];
        const double top =
            measure == Accuracy::ulp ? std::max(-band.lowest, band.highest) : largest(errors, block.rows, 1);
        if (std::optional<Accuracy::Peak>& peak = accuracy_.peaks[measure]; top > (peak ? peak->estimate : 0)) {
            const size_t row =
                std::find_if(errors, errors + block.rows, [top](double error) { return std::abs(error) == top; }) -
                errors;
            peak = Accuracy::Peak{top, block.index(row), inputs.row(block.first + row), result_at(block, row)};
        }
    }
    if (const std::optional<size_t> cell = cells_.common_cell(inputs, block.first, block.rows)) {
        return widen_band(accuracy_.bands[*cell], band);
    }
    for (size_t row = 0; row < block.rows; ++row) {
        widen_band(accuracy_.bands[cells_.cell_of(inputs.get(block.first + row, cells_.key()))],
                   {ulps[row], ulps[row]});
    }
}

void AccuracyMeter::recall_row_before(uint64_t index) {
    Rows before = probe_.make_inputs(1);
    sweep_->fill(index - 1, before);
    const Rows result = probe_.run(before);
    for (size_t input = 0; input < function_.arity; ++input) {
        widen(before.bytes(input).data(), input_types_[input], arguments_[input].data(), 1);
    }
    widen(result.bytes(0).data(), type_, results_.data(), 1);
    input_before_ = before.get(0, cells_.key());
    result_before_ = result.get(0, 0);
}

void AccuracyMeter::note_steps(const Block& block) {
    std::array<double, block_rows> agreement;
    const auto is_wrong = [&](size_t row) { return agreement[row] < 0; };
    const uint64_t wrong = vectorised([&, rows = block.rows] {
        measure_steps({values_.data(), results_.data(), rows}, arguments_[cells_.key()].data(), function_.slope,
                      agreement.data());
        uint64_t count = 0;
        for (size_t row = 0; row < rows; ++row) {
            count += is_wrong(row) ? 1 : 0;
        }
        return count;
    });
    const auto input_at = [&](size_t row) { return block.chunk.inputs.get(block.first + row, cells_.key()); };
    *accuracy_.wrong_steps += wrong;
    for (size_t row = 0; wrong != 0 && !accuracy_.first_wrong_step; ++row) {
        if (is_wrong(row)) {
            accuracy_.first_wrong_step = {
                block.index(row),
                {row == 0 ? input_before_ : input_at(row - 1), input_at(row)},
                {row == 0 ? result_before_ : result_at(block, row - 1), result_at(block, row)}};
        }
    }
    for (Doubles* column : {&arguments_[0], &arguments_[1], &arguments_[2], &results_}) {
        column->front() = (*column)[block.rows];
    }
    input_before_ = input_at(block.rows - 1);
    result_before_ = result_at(block, block.rows - 1);
}

void AccuracyMeter::measure(const Chunk& chunk, std::span<const std::byte> results, Rows& correct) {
    const size_t width = info(type_).bytes();
    const auto is_inexact_in_double = [](ValueType type) { return info(type).bits == 64 && !is_float(type); };
    const bool needs_mpfr = width == sizeof(double) || std::ranges::any_of(input_types_, is_inexact_in_double);
    if (accuracy_.wrong_steps && std::exchange(next_index_, chunk.first_row + chunk.inputs.size()) != chunk.first_row) {
        recall_row_before(chunk.first_row);
    }
    for (size_t first = 0; first < chunk.inputs.size(); first += block_rows) {
        const Block block{chunk, first, std::min(block_rows, chunk.inputs.size() - first), &results[first * width],
                          &correct.bytes(0)[first * width]};
        for (size_t input = 0; input < function_.arity; ++input) {
            widen(&chunk.inputs.bytes(input)[first * info(input_types_[input]).bytes()], input_types_[input],
                  &arguments_[input][1], block.rows);
        }
        widen(block.results, type_, &results_[1], block.rows);
        function_.estimate({arguments_[0].data(), arguments_[1].data(), arguments_[2].data()}, values_.data(),
                           block.rows + 1);
        needs_mpfr ? is_undecided_.fill(1) : estimate(block);
        const bool has_undecided = vectorised([flags = is_undecided_.data(), rows = block.rows] {
                                       return std::accumulate(flags, flags + rows, 0U, std::bit_or());
                                   }) != 0;
        for (size_t row = 0; has_undecided && row < block.rows; ++row) {
            if (is_undecided_[row] != 0) {
                decide(block, row);
            }
        }
        note_errors(block);
        if (accuracy_.wrong_steps) {
            note_steps(block);
        }
    }
}

Accuracy AccuracyMeter::finish() const {
    Accuracy accuracy = accuracy_;
    for (size_t measure = 0; measure < Accuracy::measures; ++measure) {
        if (std::optional<Accuracy::Peak>& peak = accuracy.peaks[measure]) {
            const ExactValue exact(function_, input_types_, peak->inputs, accuracy.rounding);
            const ExactValue::Errors errors = exact.errors_of(peak->result, type_);
            peak->error = std::array{std::abs(errors.ulp), errors.absolute, errors.relative}[measure];
            peak->true_value = exact.text();
        }
    }
    return accuracy;
}

}  // namespace assay
