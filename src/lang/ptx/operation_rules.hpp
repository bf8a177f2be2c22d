#pragma once

// What an instruction must keep to, beyond the shapes and types that the table gives its operands.

#include <span>
#include <string>
#include <string_view>

#include "lang/ptx/body.hpp"

namespace assay::ptx {

/// An instruction that does not fit the table. It has no rendered text, as a snippet may have many that are kept.
struct Misfit {
    Place place;
    std::string message;
    ErrorKind kind = ErrorKind::bad_input;
};

inline void require(bool holds, Place place, std::string_view complaint, ErrorKind kind = ErrorKind::bad_input) {
    if (!holds) {
        throw Misfit{place, std::string(complaint), kind};
    }
}

bool takes_cache_policy(const Form& form);

// Each throws a Misfit.
void require_constant_in_range(const Operation& operation);
void require_fitting_variables(const Operation& operation, std::span<const Variable> variables);

}  // namespace assay::ptx
