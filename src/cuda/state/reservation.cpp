#include "cuda/state/reservation.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "cuda/state/emulation.hpp"
#include "cuda/state/memory.hpp"
#include "support/bits.hpp"
#include "support/platform.hpp"
#include "support/text.hpp"

namespace assay::libcuda {
namespace {

std::byte* reserve_on_host(void* place, size_t bytes) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (place == nullptr ? 0 : MAP_FIXED);
    void* const start = ::mmap(place, bytes, PROT_NONE, flags, -1, 0);
    if (start == MAP_FAILED) {
        refuse(Code::out_of_memory, "this machine has no addresses for {}", counted(bytes, "byte"));
    }
    return static_cast<std::byte*>(start);
}

}  // namespace

PhysicalMemory::PhysicalMemory(size_t size) : charge(charge_card(size)), file(open_shared_memory()), bytes(size) {
    if (::ftruncate(file.get(), static_cast<off_t>(size)) != 0) {
        refuse(Code::out_of_memory, "this machine has no room for {}: {}", counted(size, "byte"), system_reason());
    }
}

// The model's own base stays empty, so that no region that comes and goes takes the reservation with it.
Reservation::Reservation(size_t bytes, size_t alignment)
    : host_(reserve_on_host(nullptr, bytes)),
      base_(model_memory()->reserve(bytes + alignment)),
      span_{round_up(base_ + 1, alignment), bytes} {}

Reservation::~Reservation() {
    regions_.clear();
    model_memory()->remove(base_);
    ::munmap(host_, span_.bytes);
}

void Reservation::map(DeviceSpan range, const std::shared_ptr<PhysicalMemory>& memory) {
    const auto after = mappings_.lower_bound(range.address + range.bytes);
    const bool overlaps =
        after != mappings_.begin() && std::prev(after)->first + std::prev(after)->second.bytes > range.address;
    if (overlaps || range.bytes > memory->bytes || range.bytes > span_.address + span_.bytes - range.address) {
        bad_input("the range is mapped already, or is larger than the memory or the reservation");
    }
    if (::mmap(on_host(range.address), range.bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, memory->file.get(),
               0) == MAP_FAILED) {
        refuse(Code::out_of_memory, "this machine cannot map {}: {}", counted(range.bytes, "byte"), system_reason());
    }
    mappings_[range.address] = {range.bytes, memory};
}

std::ranges::subrange<Reservation::Mappings::iterator> Reservation::whole_mappings_of(DeviceSpan range) {
    const auto first = mappings_.find(range.address);
    auto end = first;
    uint64_t reached = range.address;
    for (; end != mappings_.end() && end->first == reached && reached - range.address < range.bytes; ++end) {
        reached += end->second.bytes;
    }
    if (reached - range.address != range.bytes) {
        bad_input("the range is not made of whole mappings");
    }
    return {first, end};
}

void Reservation::unmap(DeviceSpan range) {
    const auto [first, end] = whole_mappings_of(range);
    mappings_.erase(first, end);
    show_to_kernels();
    reserve_on_host(on_host(range.address), range.bytes);
}

void Reservation::set_access(DeviceSpan range, Access access) {
    for (auto& entry : whole_mappings_of(range)) {
        entry.second.access = access;
    }
    show_to_kernels();
}

const Reservation::Mapping& Reservation::mapping_at(uint64_t address) const {
    const auto after = mappings_.upper_bound(address);
    if (after == mappings_.begin() || address - std::prev(after)->first >= std::prev(after)->second.bytes) {
        bad_input("nothing is mapped at address {:#x}", address);
    }
    return std::prev(after)->second;
}

void Reservation::show_to_kernels() {
    regions_.clear();
    for (auto mapping = mappings_.begin(); mapping != mappings_.end();) {
        const Access access = mapping->second.access;
        DeviceSpan run{mapping->first};
        for (; mapping != mappings_.end() && mapping->first == run.address + run.bytes &&
               mapping->second.access == access;
             ++mapping) {
            run.bytes += mapping->second.bytes;
        }
        if (access != Access::none) {
            model_memory()->put({run.address, {on_host(run.address), run.bytes}, access == Access::read_and_write});
            regions_.push_back(device().adopt({run}, [run] { model_memory()->remove(run.address); }));
        }
    }
}

}  // namespace assay::libcuda
