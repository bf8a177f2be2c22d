#pragma once

#include <functional>
#include <string>

#include "assay/device.hpp"

namespace assay::model {

/// What makes Hopper's machine code of PTX for the model: ptxas, or else the driver of a Hopper GPU.
struct ModelCompiler {
    std::string name;
    std::string ptx_version;

    /// Each gives a cubin. With no compiler, `compile` throws an Error that says how to get one.
    std::function<std::string(const Module&)> compile;
    std::function<std::string(const Module&)> compile_with_lines;
};

ModelCompiler find_model_compiler();

}  // namespace assay::model
