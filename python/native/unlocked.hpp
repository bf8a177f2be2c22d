#pragma once

#include "bindings.hpp"
#include "support/float_environment.hpp"

namespace assay::python {

/// While it lives the GIL is released, and on the main thread Ctrl-C interrupts the work.
class Unlocked {
public:
    Unlocked();
    Unlocked(const Unlocked&) = delete;
    Unlocked& operator=(const Unlocked&) = delete;
    ~Unlocked();

private:
    bool catches_signal_ = false;
    DefaultFloatEnvironment environment_;  // Some packages make the whole process flush subnormals.
    nb::gil_scoped_release release_;
};

}  // namespace assay::python
