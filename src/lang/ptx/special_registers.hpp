#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace assay::ptx {

struct SpecialRegister {
    unsigned bits = 32;
    bool is_vector = false;
    bool may_be_read_narrower = false;  ///< As the first versions of PTX had it.
};

/// Of a name such as "%tid", without any selector.
std::optional<SpecialRegister> find_special_register(std::string_view name);

/// The one that the name may be a slip for, or nothing.
std::string closest_special_register(std::string_view name);

}  // namespace assay::ptx
