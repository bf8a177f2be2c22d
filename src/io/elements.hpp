#pragma once

// The elements of an array as a column's bits. docs/values.md has the rules.

#include <functional>

#include "assay/rows.hpp"
#include "io/npy_header.hpp"

namespace assay {

/// Borrowed, and evenly spaced.
struct Elements {
    NpyType type;
    const std::byte* first = nullptr;
    size_t stride = 0;
    size_t count = 0;
};

/// Whether elements of that type are the bits as they stand.
bool holds_bits(NpyType from, ValueType to);

/// Throws an Error if elements of that type could be meant as bits or as values.
void check_elements(NpyType from, const Column& to);

/// Writes a word for each to the start of `words`. `place_of` names an element, for an Error.
void convert_elements(const Elements& elements, ValueType to, std::span<std::byte> words,
                      const std::function<std::string(size_t index)>& place_of);

}  // namespace assay
