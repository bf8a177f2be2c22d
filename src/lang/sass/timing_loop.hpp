#pragma once

#include <span>
#include <vector>

#include "lang/sass/word.hpp"

namespace assay::sass {

/// The loop's own registers, which even the largest group has.
inline constexpr unsigned clock_before_register = 52;
inline constexpr unsigned clock_after_register = 53;
inline constexpr unsigned trips_register = 54;

/// Repeats the words in a loop between two readings of the clock. Each copy first waits for the scoreboards that the
/// words set. Throws an Error for words that could upset the loop.
std::vector<Word> timing_loop(std::span<const Word> words, unsigned copies);

}  // namespace assay::sass
