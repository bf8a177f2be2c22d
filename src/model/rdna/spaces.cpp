#include "model/rdna/spaces.hpp"

#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::model::rdna {

std::string Spaces::thread_of(size_t lane) const {
    const size_t group_lanes = run_.batch.waves_per_group * run_.wave_size;
    const size_t index = run_.first_wave * run_.wave_size + lane;
    return fmt::format("thread {} of group {}", index % group_lanes, run_.batch.first_group + index / group_lanes);
}

std::byte* Spaces::try_global(uint64_t address, size_t bytes) const {
    const Region* region = space_ == Space::global ? run_.batch.memory->find(address) : nullptr;
    return region != nullptr && region->holds(address, bytes) && (region->writable || !writes_) ? region->at(address)
                                                                                                : nullptr;
}

std::byte* Spaces::find(uint64_t address, size_t bytes, size_t lane) {
    Batch& batch = run_.batch;
    Space space = space_;
    if (space == Space::flat) {
        const uint64_t window = address >> 32 << 32;
        space = window == shared_window ? Space::lds : (window == private_window ? Space::stack : Space::global);
        address -= space == Space::global ? 0 : window;
    }
    const auto refuse = [&](std::string_view where) {
        fail(Status::illegal_address, "{} {} {} at address {:#x}, {}", thread_of(lane), writes_ ? "writes" : "reads",
             counted(bytes, "byte"), address, where);
    };
    if (space == Space::global) {
        const Region* region = batch.memory->find(address);
        if (region == nullptr || !region->holds(address, bytes)) {
            refuse("which is outside every buffer; check the address");
        }
        if (writes_ && !region->writable) {
            refuse("which is in an input");
        }
        region_ = region;
        return region->at(address);
    }
    const size_t index = run_.first_wave * run_.wave_size + lane;
    const size_t size = space == Space::lds ? batch.lds_bytes : batch.private_bytes;
    if (address > size || bytes > size - address) {
        refuse(space == Space::lds
                   ? fmt::format("and the group's LDS has {}; raise --lds, or check the address", counted(size, "byte"))
                   : fmt::format("and its stack has {}", counted(size, "byte")));
    }
    return space == Space::lds ? &batch.lds[index / run_.wave_size / batch.waves_per_group * size + address]
                               : &batch.stacks[index * size + address];
}

void Spaces::throw_misaligned(uint64_t address, size_t bytes, size_t lane) const {
    fail(Status::misaligned_address, "{} has the address {:#x}, and an atomic needs a multiple of {}", thread_of(lane),
         address, bytes);
}

}  // namespace assay::model::rdna
