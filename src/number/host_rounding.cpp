#include "number/host_rounding.hpp"

#include <cfenv>

namespace assay {

HostRounding::HostRounding(Rounding rounding) {
    constexpr int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};  // In the order of Rounding.
    std::fesetround(modes[static_cast<size_t>(rounding)]);
}

HostRounding::~HostRounding() {
    std::fesetround(FE_TONEAREST);
}

}  // namespace assay
