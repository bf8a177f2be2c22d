#pragma once

#include <string>

namespace assay::libcuda {

/// While one lives, a launch on this thread that takes long shows how far it is, after the terminal's cursor.
class ShownLaunch {
public:
    explicit ShownLaunch(const std::string& symbol);
    ShownLaunch(const ShownLaunch&) = delete;
    ShownLaunch& operator=(const ShownLaunch&) = delete;
    ~ShownLaunch();
};

}  // namespace assay::libcuda
