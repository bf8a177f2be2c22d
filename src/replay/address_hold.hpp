#pragma once

#include "replay/fixture.hpp"

namespace assay::replay {

/// A GPU's driver takes the same addresses in every process, so those of a fixture are held while it starts.
class AddressHold {
public:
    explicit AddressHold(const std::vector<Region>& regions);
    AddressHold(const AddressHold&) = delete;
    AddressHold& operator=(const AddressHold&) = delete;
    ~AddressHold();

private:
    std::vector<DeviceSpan> held_;
};

}  // namespace assay::replay
