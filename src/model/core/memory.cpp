#include "model/core/memory.hpp"

#include <atomic>
#include <span>
#include <string>
#include <string_view>

#include "model/core/batch.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::model {
namespace {

std::string_view name_of(Space space, const MemoryRules& rules) {
    switch (space) {
        case Space::shared: return rules.shared_name;
        case Space::local: return "local";
        case Space::constant: return "constant";
        case Space::parameter: return "parameter";
        default: return "global";
    }
}

Region read_only(std::span<const std::byte> bytes) {
    return {0, {const_cast<std::byte*>(bytes.data()), bytes.size()}, false};
}

std::string why_outside(Space space, const MemoryRules& rules, const Region& region, uint64_t address) {
    if (space != Space::global) {
        return fmt::format("the address is outside the {} of {} memory from {:#x}; {}",
                           counted(region.bytes.size(), "byte"), name_of(space, rules), region.base,
                           space == Space::shared ? rules.shared_advice : "check the offset");
    }
    constexpr uint64_t nearby = uint64_t{1} << 32;
    if (!region.bytes.empty() && address - region.base < region.bytes.size() + nearby) {
        return fmt::format("the address is past the end of the buffer of {} at {:#x}; check the offset",
                           counted(region.bytes.size(), "byte"), region.base);
    }
    return "the address is outside every buffer; use that of a variable or an argument";
}

}  // namespace

void Memory::start() {
    last_ = {};
    shared_.assign(batch_.groups() * batch_.launch().shared_bytes, std::byte{});
    local_.assign(batch_.lanes() * batch_.launch().local_bytes, std::byte{});
}

Region Memory::region(Space space, size_t lane, uint64_t address) {
    const LaunchState& launch = batch_.launch();
    switch (space) {
        case Space::shared:
            return {
                batch_.program().memory.first_shared_address,
                std::span(shared_).subspan(lane / batch_.lanes_per_group() * launch.shared_bytes, launch.shared_bytes)};
        case Space::local: return {0, std::span(local_).subspan(lane * launch.local_bytes, launch.local_bytes)};
        case Space::constant: return read_only(launch.constants);
        case Space::parameter: return read_only(launch.arguments);
        default: break;
    }
    const Region* found = launch.find_global(address);
    return found == nullptr ? Region{} : *found;
}

std::byte* Memory::look_up(Space space, size_t lane, uint64_t address, size_t bytes, Access access, size_t alignment) {
    const MemoryRules& rules = batch_.program().memory;
    const Space named_space = space;
    const uint64_t named_address = address;
    if (space == Space::generic) {
        space = rules.space_at(address);
        address -= rules.window(space);
    } else if (space != Space::global) {
        address &= low_bits(MemoryRules::window_bits);
    }

    const Region found = region(space, lane, address);
    const auto refuse = [&](Status status, std::string_view reason) {
        const auto& origin_of = batch_.launch().origin_of_address;
        const std::string origin = space == Space::global && origin_of ? origin_of(address) : "";
        fail(status, "{} {} {} at {} address {:#x}{}: {}", batch_.describe(lane),
             access == Access::read ? "reads" : "writes", counted(bytes, "byte"), name_of(space, rules), address,
             origin.empty() ? "" : ", " + origin, reason);
    };
    if (!found.holds(address, bytes)) {
        refuse(Status::illegal_address, why_outside(space, rules, found, address));
    }
    if ((address & (alignment - 1)) != 0) {
        refuse(Status::misaligned_address,
               fmt::format("the address is misaligned; make it a multiple of {}", alignment));
    }
    if (access != Access::read && !found.writable) {
        refuse(Status::illegal_address, "that memory is read-only");
    }

    if (Watcher* watcher = batch_.launch().watcher) {
        watcher->on_access(batch_, lane, space, address, bytes, access);
    } else {
        const size_t sharers =
            space == Space::local ? 1 : (space == Space::shared ? batch_.lanes_per_group() : batch_.lanes());
        last_ = {named_space,
                 lane / sharers * sharers,
                 sharers,
                 {found.base + (named_address - address), found.bytes, found.writable}};
    }
    return found.at(address);
}

std::byte* Memory::reach_at_once(uint64_t address, size_t bytes, Access access) const {
    const Region* found = batch_.launch().watcher == nullptr ? batch_.launch().find_global(address) : nullptr;
    const bool is_allowed =
        found != nullptr && found->holds(address, bytes) && (access == Access::read || found->writable);
    return is_allowed ? found->at(address) : nullptr;
}

void Memory::fence() const {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (Watcher* watcher = batch_.launch().watcher) {
        watcher->on_fence(batch_);
    }
}

}  // namespace assay::model
