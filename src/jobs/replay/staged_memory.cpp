#include "jobs/replay/staged_memory.hpp"

#include <algorithm>

#include "runtime/launch.hpp"
#include "support/fail.hpp"
#include "support/interrupt.hpp"
#include "support/text.hpp"

namespace assay::replay {

StagedMemory::StagedMemory(const Fixture& fixture, Stage& stage)
    : fixture_(fixture), stage_(stage), addresses_(fixture.regions.size()) {
    const bool keeps_addresses = wants_own_addresses();
    std::vector<DeviceSpan> wanted;
    for (const Region& region : fixture.regions) {
        if (region.variable.empty()) {
            wanted.push_back({keeps_addresses ? region.place.address : 0, region.place.bytes});
        }
    }
    const std::vector<DeviceAddress> placed = stage.place(wanted);
    auto next = placed.begin();
    for (size_t index = 0; index < fixture.regions.size(); ++index) {
        addresses_[index] = fixture.regions[index].variable.empty() ? *next++ : 0;
    }
}

void StagedMemory::find_variables(std::vector<VariableNames> own_variables) {
    own_variables_ = std::move(own_variables);
    for (size_t index = 0; fixture_.is_capture && index < fixture_.regions.size(); ++index) {
        const Region& region = fixture_.regions[index];
        if (!region.variable.empty()) {
            addresses_[index] = variable_in(0, region);
        }
        if (has(index)) {
            old_places_.add(region.place, index);
        }
        if (has(index) && addresses_[index] != region.place.address) {
            moved_from_.add(region.place, index);
            moved_to_.add({addresses_[index], region.place.bytes}, index);
        }
    }
    if (fixture_.is_capture && !stage_.has_real_addresses() && has_inner_pointers(old_places_)) {
        unsupported(
            "the capture's memory holds pointers, which a remote device cannot take; copy the folder, and replay it "
            "there");
    }
}

DeviceAddress StagedMemory::variable_in(size_t module, const Region& region) const {
    if (own_variables_[module].contains(region.variable)) {
        return 0;
    }
    const std::optional<DeviceSpan> found = stage_.find_variable(module, region.variable);
    const bool is_compilers = region.variable.starts_with('$') || region.variable.starts_with("__");
    if (found && found->bytes != region.place.bytes && !is_compilers) {
        bad_input("the variable {} has {} in the module and {} in the capture, so it cannot be set",
                  in_quotes(region.variable), counted(found->bytes, "byte"), with_commas(region.place.bytes));
    }
    return found && found->bytes == region.place.bytes ? found->address : 0;
}

bool StagedMemory::has_inner_pointers(const AddressMap& allocations) const {
    bool found = false;
    std::vector<std::byte> buffer(block_bytes);
    for (size_t index = 0; index < fixture_.regions.size(); ++index) {
        for_each_block(fixture_.regions[index].place.bytes, buffer, [&](uint64_t offset, std::span<std::byte> block) {
            if (!found) {
                check_interrupt();
                fixture_.before->read(index, offset, block);
                found = allocations.has_pointer(block);
            }
        });
    }
    return found;
}

/// A plain fixture's addresses are often made up, and neighbours would hide a stray access from the model. So they are
/// kept only if they could be real, and its memory points to them.
bool StagedMemory::wants_own_addresses() const {
    if (fixture_.is_capture || !stage_.has_real_addresses()) {
        return fixture_.is_capture;
    }
    constexpr uint64_t lowest_real = uint64_t{1} << 24;
    std::vector<DeviceSpan> places;
    for (const Region& region : fixture_.regions) {
        places.push_back(region.place);
    }
    std::ranges::sort(places, {}, &DeviceSpan::address);
    AddressMap allocations;
    uint64_t free_from = lowest_real;
    for (const DeviceSpan& place : places) {
        if (place.address < free_from || place.address % buffer_alignment != 0 || place.address > largest_address) {
            return false;
        }
        free_from = place.address + place.bytes;
        allocations.add(place, 0);
    }
    return has_inner_pointers(allocations);
}

size_t StagedMemory::relocated() const {
    return std::ranges::count_if(fixture_.regions, [this](const Region& region) {
        return region.variable.empty() && addresses_[&region - fixture_.regions.data()] != region.place.address;
    });
}

void StagedMemory::point(StagedLaunch& launch) const {
    launch.arguments = fixture_.arguments;
    const auto set = [&](size_t offset, AddressMap::Target target) {
        store(&launch.arguments[offset], addresses_[target.index] + target.delta);
        launch.pointer_offsets.push_back(offset);
    };
    old_places_.for_each_pointer(fixture_.arguments, set);
    for (const BufferPointer& pointer : fixture_.pointers) {
        set(pointer.argument_offset, {pointer.buffer, pointer.buffer_offset});
    }
}

void StagedMemory::upload(size_t region) {
    for (uint64_t offset = 0; offset < fixture_.regions[region].place.bytes; offset += block_bytes) {
        upload_block(region, offset);
    }
}

void StagedMemory::upload_block(size_t region, uint64_t offset) {
    check_interrupt();
    const Region& saved = fixture_.regions[region];
    const std::span block = stage_.buffer().first(std::min<uint64_t>(block_bytes, saved.place.bytes - offset));
    fixture_.before->read(region, offset, block);

    // A pointer to the end of one span may be the start of the next, which need not have moved.
    moved_from_.for_each_pointer(block, [&](size_t at, AddressMap::Target) {
        old_places_.for_each_pointer(block.subspan(at, sizeof(DeviceAddress)), [&](size_t, AddressMap::Target target) {
            store(&block[at], addresses_[target.index] + target.delta);
        });
        has_moved_words_ = true;
    });
    stage_.write(addresses_[region] + offset, block);
    for (size_t module = 1; module < own_variables_.size() && !saved.variable.empty(); ++module) {
        if (const DeviceAddress copy = variable_in(module, saved)) {
            stage_.write(copy + offset, block);
        }
    }
}

/// A word that is as the program had it, before or after the launch, is data that only looks like a new address.
void StagedMemory::restore_pointers(size_t region, uint64_t offset, std::span<std::byte> block) {
    if (!moved_to_.has_pointer(block)) {
        return;
    }
    std::vector<std::byte> before(block.size());
    std::vector<std::byte> after(block.size());
    fixture_.before->read(region, offset, before);
    (fixture_.after ? fixture_.after : fixture_.before)->read(region, offset, after);
    moved_to_.for_each_pointer(block, [&](size_t at, AddressMap::Target target) {
        const auto word = load<DeviceAddress>(&block[at]);
        if (word != load<DeviceAddress>(&before[at]) && word != load<DeviceAddress>(&after[at])) {
            store(&block[at], fixture_.regions[target.index].place.address + target.delta);
            has_moved_words_ = true;
        }
    });
}

void StagedMemory::download(size_t region, const Visit& visit) {
    for_each_block(fixture_.regions[region].place.bytes, stage_.buffer(),
                   [&](uint64_t offset, std::span<std::byte> block) {
                       check_interrupt();
                       stage_.read(block, addresses_[region] + offset);
                       if (stage_.has_real_addresses()) {
                           restore_pointers(region, offset, block);
                       }
                       visit(offset, block);
                   });
}

bool StagedMemory::may_have_changed(size_t region) {
    bool changed = !fixture_.regions[region].variable.empty();
    std::vector<std::byte> before;
    download(region, [&](uint64_t offset, std::span<const std::byte> block) {
        before.resize(block.size());
        fixture_.before->read(region, offset, before);
        changed |= as_text(before) != as_text(block);
    });
    return changed;
}

}  // namespace assay::replay
