#pragma once

// What the tables of operations on floats share.

#include <string>
#include <string_view>

#include "model/rdna/operation.hpp"
#include "number/amd/floats.hpp"

namespace assay::model::rdna {

using amd::F16;
using amd::F32;
using amd::F64;

template <typename F>
inline constexpr Type type_of = F::width == 16 ? Type::f16 : (F::width == 32 ? Type::f32 : Type::f64);

/// For F32, "add" gives "add_f32". Spaces part several.
template <typename F>
std::string named(std::string_view stems) {
    const std::string suffix = "_f" + std::to_string(F::width);
    std::string names;
    for (const char letter : stems) {
        names += letter == ' ' ? suffix + ' ' : std::string(1, letter);
    }
    return names + suffix;
}

}  // namespace assay::model::rdna
