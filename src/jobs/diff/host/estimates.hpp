#pragma once

// The loops that hold a block of results against estimates of the true values, all as doubles.

#include <cstddef>
#include <cstdint>

#include "number/float_format.hpp"

namespace assay {

void widen(const std::byte* bytes, ValueType type, double* values, size_t count);

struct Estimates {
    const double* values;
    const double* results;
    size_t rows;
};

/// Rounds both ends of each estimate's margin. Where they agree that is the correct result, and where an estimate and a
/// result are NaN it is the result, as in `own`. Returns whether any row is undecided. The type has at most 32 bits.
bool round_estimates(Estimates given, double margin, ValueType type, Rounding rounding, const std::byte* own,
                     std::byte* correct, uint32_t* is_undecided);

/// A type's landmarks. An integer's ulp is that of its values' lowest binade.
struct Scale {
    double lowest;
    double highest;
    double smallest_normal = 1;
    double last_binade = 1;
    double binade_ulps = 1;

    explicit Scale(ValueType type);
};

struct ErrorColumns {
    double* ulps;
    double* absolute;
    double* relative;
};

/// Each is 0 if no error goes that way.
struct ErrorExtremes {
    double lowest_ulps;
    double highest_ulps;
    double absolute;
    double relative;
};

void measure_errors(Estimates given, const Scale& scale, ErrorColumns errors);
ErrorExtremes extremes_of(ErrorColumns errors, size_t rows);

/// Both of those in one pass, which keeps no row's errors and does not divide: the relative error is infinity if any
/// may be above `relative_bar`, and else 0.
ErrorExtremes extremes_of(Estimates given, const Scale& scale, double relative_bar);

/// Counts the rows whose results go against the function, from the row before; so each column must have a row -1.
/// A function of slope 0 goes the way of its estimates, where those are far enough apart to tell.
uint64_t count_wrong_steps(Estimates given, const double* inputs, double slope, double margin);

}  // namespace assay
