#pragma once

#include "lang/sweep_kernel.hpp"

namespace assay {

/// How the operands of two snippets correspond.
struct Pairing {
    std::vector<Column> inputs;
    std::vector<Column> outputs;
    SweepSide a;
    SweepSide b;
    std::vector<std::string> warnings;
};

Pairing pair_up(const Snippet& a, const Snippet& b);

}  // namespace assay
