#pragma once

#include <functional>

#include "fixtures/address_map.hpp"
#include "fixtures/fixture.hpp"
#include "jobs/replay/stage.hpp"
#include "lang/modules.hpp"

namespace assay::replay {

/// A fixture's regions on a stage. Where a capture's memory had to move, the words in it that look like pointers move
/// too, and come back as the program had them. That is a guess, so they are counted.
class StagedMemory {
public:
    using Visit = std::function<void(uint64_t offset, std::span<const std::byte> block)>;

    /// Places the allocations, before any module can take their addresses.
    StagedMemory(const Fixture& fixture, Stage& stage);

    /// Call it once the modules are loaded. `own_variables` has, for each, the variables that are not to be set.
    void find_variables(std::vector<VariableNames> own_variables);

    [[nodiscard]] bool has_moved_words() const { return has_moved_words_; }

    /// False for a variable that the first module lacks, or keeps as its own.
    [[nodiscard]] bool has(size_t region) const { return addresses_[region] != 0; }

    /// The allocations that are not where the program had them.
    [[nodiscard]] size_t relocated() const;

    /// Sets the launch's arguments.
    void point(StagedLaunch& launch) const;

    void upload(size_t region);

    /// `offset` is a multiple of `block_bytes`.
    void upload_block(size_t region, uint64_t offset);

    void download(size_t region, const Visit& visit);

    /// Whether the region is not as it was before the launch. A variable may be, as each module has its own.
    bool may_have_changed(size_t region);

private:
    void restore_pointers(size_t region, uint64_t offset, std::span<std::byte> block);
    [[nodiscard]] bool has_inner_pointers(const AddressMap& allocations) const;
    [[nodiscard]] bool wants_own_addresses() const;
    [[nodiscard]] DeviceAddress variable_in(size_t module, const Region& region) const;

    const Fixture& fixture_;
    Stage& stage_;
    std::vector<VariableNames> own_variables_;
    std::vector<DeviceAddress> addresses_;
    AddressMap old_places_;
    AddressMap moved_from_;
    AddressMap moved_to_;
    bool has_moved_words_ = false;
};

}  // namespace assay::replay
