#pragma once

#include <string>

#include "model/core/batch.hpp"

namespace assay::model::driver {

/// At a generic address, up to its NUL.
std::string text_at(Batch& batch, size_t lane, uint64_t address);

struct Printed {
    std::string text;
    int result = 0;
};

/// What a GPU makes of `vprintf`. Throws an Error where it would print garbage.
Printed print(Batch& batch, size_t lane, uint64_t format_address, uint64_t arguments_address);

}  // namespace assay::model::driver
