#pragma once

#include <cstdint>
#include <span>

namespace assay::sfu {

/// The operations of NVIDIA's special-function unit. Sine and cosine take an angle in turns.
enum class Function { reciprocal, reciprocal_root, root, power_of_two, logarithm, sine, cosine, tanh };

/// The bare unit on f32 bits. It takes a subnormal operand as zero and flushes a subnormal result, except in tanh,
/// and gives 7fffffff for every NaN. The spans are equally long and do not overlap.
void evaluate(Function function, std::span<const uint32_t> operands, std::span<uint32_t> results);

}  // namespace assay::sfu
