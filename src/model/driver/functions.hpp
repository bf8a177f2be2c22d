#pragma once

// The functions that a module leaves to the driver.

#include <optional>
#include <string_view>
#include <vector>

#include "model/core/step_builder.hpp"

namespace assay::model::driver {

enum class Function : uint8_t { assertion_failure, print, allocate, release };

struct FunctionName {
    Function function;
    std::string_view name;
};

inline constexpr FunctionName all_functions[] = {{Function::assertion_failure, "__assertfail"},
                                                 {Function::print, "vprintf"},
                                                 {Function::allocate, "malloc"},
                                                 {Function::release, "free"}};

std::optional<Function> function_named(std::string_view name);

/// `arguments` are those of its declaration in C, each zero-extended. Returns its result, or 0.
WideTerm add_call(StepBuilder& builder, Function function, const std::vector<Wide>& arguments);

}  // namespace assay::model::driver
