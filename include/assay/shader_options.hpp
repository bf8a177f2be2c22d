#pragma once

#include <cstdint>
#include <vector>

namespace assay {

/// One of SPIR-V's execution modes for floats.
struct FloatControl {
    enum class Mode : uint8_t { keep_denormals, flush_denormals, keep_signed_zeros, round_to_nearest, round_to_zero };

    Mode mode = Mode::round_to_nearest;
    unsigned bits = 0;  ///< 16, 32 or 64; 0 for each width that the shader has.

    bool operator==(const FloatControl&) const = default;
};

/// How a snippet of GLSL or SPIR-V is built. A device that lacks a control refuses it.
struct ShaderOptions {
    std::vector<FloatControl> controls;
    bool may_contract = false;  ///< Otherwise float arithmetic is marked NoContraction.
    bool optimizes = false;     ///< With the optimiser of SPIRV-Tools.

    bool operator==(const ShaderOptions&) const = default;
};

}  // namespace assay
