#pragma once

// The digest of a sweep's results. Recordings store it, so it cannot change; each language's sweep kernels have a twin
// of it.
//
// It is the sum, modulo 2^64, of word x (mix(low ^ salt) | 1) over each 32-bit word of each row's outputs, where `low`
// is the low half of the row's number. Any one wrong word changes it; several cancel with a chance of about 2^-31.
// As a sum, it can be taken in any order and in parts.

#include "assay/rows.hpp"
#include "number/patterns.hpp"

namespace assay {

/// `word` counts a row's words from 0, by output, the low word of 64 bits first.
constexpr uint32_t digest_salt(uint32_t word, uint32_t row_high) {
    return mix((word + 1) * golden_step) + row_high * golden_step;
}

/// `outputs` starts at row `first_row` of its sweep.
uint64_t digest(const Rows& outputs, uint64_t first_row);

}  // namespace assay
