#pragma once

#include "lang/amdgpu/snippet.hpp"

namespace assay::amdgpu {

struct Inference {
    std::vector<Column> inputs;   ///< Read before they are written.
    std::vector<Column> outputs;  ///< Not read after their last write.
    std::vector<Column> written;
    bool is_per_thread = true;
};

/// It goes down the text, and follows no branch.
Inference infer(const std::vector<Statement>& statements);

/// Of its first register, such as "v4" or "vcc".
std::string name_of(const Operand& reg);

}  // namespace assay::amdgpu
