#pragma once

#include "jobs/diff/host/estimates.hpp"
#include "jobs/diff/host/exact_value.hpp"
#include "jobs/diff/host/results.hpp"
#include "jobs/diff/ranges.hpp"

namespace assay {

/// How far results are from a function's true values. Parts add up to the same whatever the split and the order.
struct Accuracy {
    struct Peak {
        double estimate = 0;  ///< What it was chosen by.
        uint64_t index = 0;
        std::vector<uint64_t> inputs;
        uint64_t result = 0;

        double error = 0;  ///< These two are by MPFR.
        std::string true_value;
    };

    /// The errors in ulp that a cell of the inputs has.
    struct Band {
        double lowest = 0;
        double highest = 0;
    };

    /// Neighbouring inputs whose results go against the function.
    struct WrongStep {
        uint64_t index = 0;  ///< Of the second.
        std::array<uint64_t, 2> inputs{};
        std::array<uint64_t, 2> results{};
    };

    enum Measure { ulp, absolute, relative, measures };

    std::string function;
    Rounding rounding = Rounding::nearest_even;
    std::array<std::optional<Peak>, measures> peaks;
    std::map<size_t, Band> bands;

    /// Nothing unless one input takes each value in turn.
    std::optional<uint64_t> wrong_steps;
    std::optional<WrongStep> first_wrong_step;

    void add(const Accuracy& other);
};

/// Gives the correctly rounded results, and measures a probe's against the true ones. One serves one thread.
/// The C library's doubles settle nearly every row, and MPFR the rest.
class AccuracyMeter {
public:
    AccuracyMeter(const ExactFunction& function, Rounding rounding, const Candidate& candidate, const InputCells& cells,
                  const Sweep* sweep);

    /// Throws an Error if the function cannot have the snippet's operands.
    static void check_operands(const ExactFunction& function, const Snippet& snippet);

    /// Where both are NaN, the correct result is the probe's.
    void measure(const Chunk& chunk, std::span<const std::byte> results, Rows& correct);

    [[nodiscard]] Accuracy finish() const;

private:
    static constexpr size_t block_rows = 512;

    /// A block's rows, which start a cache line, and the row before them.
    class Doubles {
    public:
        double* rows() { return &cells_[line_bytes / sizeof(double)]; }
        double& before() { return rows()[-1]; }

    private:
        static constexpr size_t line_bytes = 64;

        alignas(line_bytes) std::array<double, line_bytes / sizeof(double) + block_rows> cells_{};
    };

    struct Block {
        const Chunk& chunk;
        size_t first;
        size_t rows;
        const std::byte* results;
        std::byte* correct;

        [[nodiscard]] uint64_t index(size_t row) const { return chunk.first_row + first + row; }
    };

    [[nodiscard]] uint64_t result_at(const Block& block, size_t row) const;
    Estimates estimates(size_t rows);
    ErrorColumns errors();
    void estimate(const Block& block);
    bool mark_unestimated(size_t rows, bool has_undecided);
    void decide(const Block& block, size_t row);
    [[nodiscard]] double peak_so_far(size_t measure) const;
    bool note_extremes_alone(const Block& block);
    void note_errors(const Block& block);
    void keep_last_row(const Block& block);
    void note_steps(const Block& block);
    void recall_row_before(uint64_t index);

    const ExactFunction& function_;
    const Candidate& candidate_;
    const InputCells& cells_;
    const Sweep* sweep_;
    std::vector<ValueType> input_types_;
    ValueType type_;
    Scale scale_;
    Accuracy accuracy_;

    std::array<Doubles, ExactFunction::most_arguments> arguments_{};
    Doubles results_{};
    Doubles values_{};
    std::array<Doubles, Accuracy::measures> errors_{};
    std::array<uint32_t, block_rows> is_undecided_{};

    uint64_t next_index_ = 0;
    uint64_t input_before_ = 0;
    uint64_t result_before_ = 0;
};

}  // namespace assay
