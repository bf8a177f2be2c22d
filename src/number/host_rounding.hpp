#pragma once

#include "number/float_format.hpp"

namespace assay {

/// While it lives, the host's arithmetic on this thread rounds as given, which is not `nearest_away`.
/// The arithmetic must be in a call that is not inlined, as `vectorised` is, or the compiler may move it out.
class HostRounding {
public:
    explicit HostRounding(Rounding rounding);
    HostRounding(const HostRounding&) = delete;
    HostRounding& operator=(const HostRounding&) = delete;
    ~HostRounding();
};

}  // namespace assay
