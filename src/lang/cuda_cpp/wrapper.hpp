#pragma once

// The kernel around a snippet. It takes each input from a register, and leaves each output in one.

#include "assay/rows.hpp"
#include "lang/cuda_cpp/text.hpp"

namespace assay::cuda_cpp {

inline constexpr std::string_view kernel_name = "assay_snippet";

/// In the kernel's PTX, the register of operand n has this name with n after it.
inline constexpr std::string_view operand_prefix = "assay_operand_";

std::string kernel_around(const Statements& statements);

/// Its parameters are the first operands, and any result is the last.
std::string kernel_around_function(const std::string& file_text, const std::string& function);

struct Operand {
    size_t number = 0;
    bool is_output = false;
    ValueType type = ValueType::b32;
};

/// From the kernel's PTX, by rising number.
std::vector<Operand> operands_in(std::string_view ptx);

}  // namespace assay::cuda_cpp
