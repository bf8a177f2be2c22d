#pragma once

// The parts of every kernel around GLSL snippets. Its own names start with "assay_".

#include "lang/spirv/snippet.hpp"

namespace assay::spirv {

/// Bits are held in a uint, or for a wider type in a uint64_t.
struct GlslType {
    std::string_view name;
    ValueType type;
    std::string_view from_bits;  ///< With {} for the operand.
    std::string_view to_bits;
};

const GlslType* find_glsl_type(std::string_view name);

inline std::string_view word_type(ValueType type) {
    return info(type).bits == 64 ? "uint64_t" : "uint";
}

/// The version, the extensions and the size of a group.
std::string glsl_header(uint32_t group_size);

/// Defines assay_side_N, whose parameters are the bits of the snippet's inputs and then of its outputs. N is from 1.
std::string side_function(const Snippet& snippet, int number, bool is_alone);

}  // namespace assay::spirv
