#pragma once

#include <array>
#include <map>
#include <set>

#include "assay/shader_options.hpp"
#include "assay/value_type.hpp"
#include "lang/spirv/words.hpp"
#include "runtime/backend.hpp"

namespace assay::spirv {

/// The specialisation constant that gets a launch's dynamic shared bytes.
inline constexpr uint32_t shared_bytes_constant = 1000;

struct Binding {
    std::string name;
    bool is_uniform = false;
    bool is_read_only = false;
    std::optional<ValueType> element;  ///< If the buffer is just an array of scalars.
};

struct EntryPoint {
    /// Parameter k is the address for binding k of set 0. The push constants follow.
    KernelSignature signature;
    std::map<uint32_t, Binding> bindings;
    uint32_t push_offset = 0;

    std::array<uint32_t, 3> group{1, 1, 1};
    std::array<std::optional<uint32_t>, 3> group_constants;  ///< Where a side can be specialised.
    bool takes_shared_bytes = false;
    std::vector<FloatControl> controls;
};

struct Reflection {
    std::vector<EntryPoint> kernels;
    std::set<spv::Capability> capabilities;
    std::set<std::string> extensions;
};

/// Throws an Error for resources other than buffers in set 0.
Reflection reflect(const Words& words);

/// Whether a subgroup operation takes f16, or integers of other than 32 bits.
bool has_extended_subgroup_types(const Words& words);

}  // namespace assay::spirv
