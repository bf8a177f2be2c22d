#pragma once

#include "isa/ptx/sweep_writer.hpp"

namespace assay {

/// How the operands of two snippets correspond.
struct Pairing {
    std::vector<Column> inputs;
    std::vector<Column> outputs;
    ptx::SweepSide a;
    ptx::SweepSide b;
    std::vector<std::string> warnings;
};

Pairing pair_up(const Snippet& a, const Snippet& b);

}  // namespace assay
