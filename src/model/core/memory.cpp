#include "model/core/memory.hpp"

#include <atomic>
#include <span>
#include <string>
#include <string_view>

#include <algorithm>
#include <utility>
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

Region read_only(uint64_t base, std::span<const std::byte> bytes) {
    return {base, {const_cast<std::byte*>(bytes.data()), bytes.size()}, false};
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
    if (address - AddressSpace::heap_base < Heap::extent) {
        return "the address is in no block that malloc gave, or in one that was freed";
    }
    return "the address is outside every buffer; use that of a variable or an argument";
}

}  // namespace

void Memory::start() {
    last_ = {};
    traffic_ = {};
    log_ = nullptr;
    touches_ = nullptr;
    diverts_ = false;
    const uint64_t shared_bytes = batch_.launch().shared_bytes + batch_.program().memory.reserved_shared_bytes;
    shared_.assign(batch_.groups() * shared_bytes, std::byte{});
    local_.assign(batch_.lanes() * batch_.launch().local_bytes, std::byte{});
    visits_.start();
}

uint64_t Memory::own_shared_address(size_t lane, uint64_t offset) const {
    const uint64_t ranks = batch_.launch().cluster().count();
    return ranks == 1 ? offset : offset + (lane / batch_.lanes_per_group() % ranks << batch_.program().memory.rank_bit);
}

/// An address with no rank of the cluster is just outside the group's own memory.
size_t Memory::owner_of(size_t group, uint64_t shared_address) const {
    const uint64_t ranks = batch_.launch().cluster().count();
    const uint64_t rank = shared_address >> batch_.program().memory.rank_bit;
    return ranks > 1 && rank < ranks ? group / ranks * ranks + rank : group;
}

Region Memory::global_region(uint64_t address) const {
    const LaunchState& launch = batch_.launch();
    if (launch.heap != nullptr && launch.heap->spans(address)) {
        return launch.heap->find(address);
    }
    if (launch.workspace.holds(address, 1)) {
        return launch.workspace;
    }
    const Region* found = launch.find_global(address);
    return found == nullptr ? Region{} : *found;
}

Region Memory::region(Space space, size_t lane, size_t group, uint64_t address) {
    const LaunchState& launch = batch_.launch();
    const MemoryRules& rules = batch_.program().memory;
    switch (space) {
        case Space::shared: {
            const uint64_t bytes = launch.shared_bytes + rules.reserved_shared_bytes;
            return {own_shared_address(group * batch_.lanes_per_group(),
                                       rules.first_shared_address - rules.reserved_shared_bytes),
                    std::span(shared_).subspan(group * bytes, bytes)};
        }
        case Space::local: return {0, std::span(local_).subspan(lane * launch.local_bytes, launch.local_bytes)};
        case Space::constant: return read_only(0, launch.constants);
        case Space::parameter: return read_only(rules.first_parameter_address, launch.arguments);
        default: return global_region(address);
    }
}

void Memory::count(const Look& look, Access access) {
    traffic_.last_global_address = look.space == Space::global ? look.address : traffic_.last_global_address;
    if (access == Access::write) {
        note_change(look.space);
    } else {
        ++traffic_.looks;
    }
    const auto is_alike = [&](const Look& other) { return other.step == look.step && other.space == look.space; };
    if (log_ != nullptr && access != Access::write && std::ranges::none_of(*log_, is_alike)) {
        log_->push_back(look);
    }
}

std::byte* Memory::look_up(Space space, size_t lane, uint64_t address, size_t bytes, Access access, size_t alignment) {
    const MemoryRules& rules = batch_.program().memory;
    const Space named_space = space;
    const uint64_t named_address = address;
    if (space == Space::generic) {
        space = rules.space_at(address);
        address -= rules.window(space);
    } else if (space != Space::global) {
        space = space == Space::cluster ? Space::shared : space;
        address &= low_bits(MemoryRules::window_bits);
    }
    const size_t own_group = space == Space::shared ? lane / batch_.lanes_per_group() : 0;
    const size_t group = space == Space::shared ? owner_of(own_group, address) : 0;

    const Region found = region(space, lane, group, address);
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

    if (group != own_group && named_space == Space::shared) {
        refuse(Status::illegal_instruction,
               "that is another group's memory, which only an access to the cluster's may reach");
    }

    if (group != own_group) {
        visits_.note_visit(group, lane, address, access);
    } else if (space == Space::shared && access != Access::write) {
        visits_.note_own_read(group);
    }
    if (space == Space::shared || space == Space::global) {
        count({&batch_.step(), lane, space, address, found.at(address)}, access);
    }
    last_ = {};
    if (touches_ != nullptr) {
        note_touch(found.at(address), address, lane, bytes, space, access);
        if (diverts_) {
            return batch_.watcher()->divert(touches_->all.back());
        }
    }
    if (log_ == nullptr && group == own_group && address - AddressSpace::heap_base >= Heap::extent) {
        const bool is_local = space == Space::local;
        last_ = {named_space,
                 access,
                 is_local ? lane : own_group * batch_.lanes_per_group(),
                 is_local ? 1 : (space == Space::shared ? batch_.lanes_per_group() : batch_.lanes()),
                 {found.base + (named_address - address), found.bytes},
                 space,
                 named_address - address};
    }
    return found.at(address);
}

const Memory::Reached* Memory::look_up_for_warp(Space space, size_t lane, uint64_t address, size_t bytes,
                                                Access access) {
    if (diverts_ || log_ != nullptr) {
        return nullptr;
    }
    Touches* const touches = std::exchange(touches_, nullptr);  // A fault ends the batch, so it may stay unset then.
    look_up(space, lane, address, bytes, access, bytes);
    touches_ = touches;
    return last_.lanes == 0 ? nullptr : &last_;
}

std::byte* Memory::reach_at_once(size_t first_lane, size_t lanes, uint64_t address, size_t bytes, Access access) {
    const Region* found = diverts_ ? nullptr : batch_.launch().find_global(address);
    if (found == nullptr || !found->holds(address, lanes * bytes) || (access != Access::read && !found->writable)) {
        return nullptr;
    }
    count({&batch_.step(), first_lane, Space::global, address, found->at(address)}, access);
    if (touches_ != nullptr) {
        note_touch(found->at(address), address, first_lane, lanes * bytes, Space::global, access);
        touches_->all.back().lanes = lanes;
    }
    return found->at(address);
}

void Memory::fence() {
    std::atomic_thread_fence(std::memory_order_seq_cst);
}

}  // namespace assay::model
