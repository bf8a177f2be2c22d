#pragma once

#include "jobs/hunt/program.hpp"

namespace assay::hunt {

struct DrawnProgram {
    Program program;
    Rows inputs;
};

/// The same seed and number give the same program on every machine. Each instruction reads the one before.
DrawnProgram draw_program(uint64_t seed, uint64_t number);

}  // namespace assay::hunt
