#include "gpu.hpp"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <utility>

#include "runtime/launch.hpp"
#include "support/files.hpp"

namespace assay::stand_in {
namespace {

using namespace std::chrono_literals;

constexpr size_t page_bytes = 4096;
constexpr uint8_t invalid_packet = 1;
constexpr uint8_t dispatch_packet = 2;

std::atomic_ref<uint64_t> word_at(uint64_t address) {
    return std::atomic_ref(*reinterpret_cast<uint64_t*>(address));
}

/// A signal's handle is its address, and its value follows its kind.
std::atomic_ref<uint64_t> value_of(uint64_t signal) {
    return word_at(signal + sizeof(uint64_t));
}

}  // namespace

const amdgpu::Target& target() {
    const char* chosen = std::getenv("STAND_IN_TARGET");
    return amdgpu::target_named(chosen == nullptr ? amdgpu::usual_target : chosen);
}

Gpu& Gpu::get() {
    static auto* const gpu = new Gpu;
    return *gpu;
}

Gpu::Gpu() : file_(::memfd_create("stand-in GPU", MFD_CLOEXEC)) {
    if (::ftruncate(file_, off_t{1} << 44) != 0) {
        std::abort();
    }
}

uint64_t Gpu::reserve(uint64_t bytes) {
    const std::lock_guard lock(mutex_);
    return std::exchange(file_used_, file_used_ + round_up(bytes, page_bytes));
}

uint64_t Gpu::allocate(uint64_t address, uint64_t bytes, std::byte* host) {
    std::optional<uint64_t> offset;
    if (host == nullptr) {
        offset = reserve(bytes);
        host = static_cast<std::byte*>(
            ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_, static_cast<off_t>(*offset)));
    }
    const std::lock_guard lock(mutex_);
    allocations_[address] = {{host, bytes}, offset};
    return offset.value_or(0);
}

void Gpu::free(uint64_t address) {
    const std::lock_guard lock(mutex_);
    if (const auto found = allocations_.extract(address); found && found.mapped().offset) {
        const auto& [bytes, offset] = found.mapped();
        ::munmap(bytes.data(), bytes.size());
        ::fallocate(file_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(*offset), std::ssize(bytes));
    }
}

model::Regions Gpu::regions() {
    const std::lock_guard lock(mutex_);
    std::vector<model::Region> list;
    for (const auto& [address, allocation] : allocations_) {
        list.push_back({address, allocation.bytes});
    }
    return model::Regions(std::move(list));
}

uint32_t Gpu::start_queue(Ring ring) {
    const std::lock_guard lock(mutex_);
    queues_.emplace(next_queue_, [this, ring](const std::stop_token& stop) { serve(ring, stop); });
    return next_queue_++;
}

void Gpu::stop_queue(uint32_t id) {
    std::unique_lock lock(mutex_);
    const auto ending = queues_.extract(id);
    lock.unlock();
}

/// It polls, and so needs no doorbell. After a fault the queue stands still, as a real one does.
void Gpu::serve(const Ring& ring, const std::stop_token& stop) {
    constexpr uint64_t inactive_signal_offset = 64;  // From the read index, in amd_queue_t.
    constexpr uint64_t illegal_instruction_code = 1 << 30;
    while (!stop.stop_requested()) {
        const uint64_t address = ring.packets + word_at(ring.read_index) * sizeof(amdgpu::DispatchPacket) % ring.bytes;
        const std::atomic_ref type(*reinterpret_cast<uint8_t*>(address));
        if (type == invalid_packet) {
            std::this_thread::sleep_for(50us);
            continue;
        }
        try {
            execute(address);
        } catch (const Error& error) {
            if (error.status() == Status::illegal_address) {
                has_memory_fault_ = true;
            } else {
                std::fprintf(stderr, "stand-in GPU: %s\n", error.what());
                value_of(word_at(ring.read_index + inactive_signal_offset)) = illegal_instruction_code;
            }
            return;
        }
        const uint64_t signal = reinterpret_cast<amdgpu::DispatchPacket*>(address)->completion_signal;
        type = invalid_packet;
        ++word_at(ring.read_index);
        if (signal != 0) {
            --value_of(signal);
        }
    }
}

/// Other packets wait for signals or flush caches. The runtime's own queue needs neither here.
void Gpu::execute(uint64_t packet_address) {
    const auto packet = load<amdgpu::DispatchPacket>(reinterpret_cast<void*>(packet_address));
    if (static_cast<uint8_t>(packet.header) != dispatch_packet) {
        return;
    }
    const model::Regions memory = regions();
    const model::Region& region = *memory.find(packet.descriptor);
    const auto descriptor = load<amdgpu::Descriptor>(region.at(packet.descriptor));
    model::rdna::run_dispatch(program_at(region, packet.descriptor + descriptor.entry_offset, descriptor.wave_size()),
                              {packet, packet_address, descriptor}, memory);
}

/// A loaded code object starts with its ELF headers, at a page. The runtime's own copy kernels have none, and are
/// short.
const model::rdna::Code& Gpu::program_at(const model::Region& region, uint64_t entry, unsigned wave_size) {
    uint64_t start = entry;
    uint64_t end = std::min(entry + page_bytes / 2, region.base + region.bytes.size());
    uint64_t base = entry / page_bytes * page_bytes;
    while (base > region.base && !is_elf(as_text({region.at(base), SELFMAG}))) {
        base -= page_bytes;
    }
    const auto header = is_elf(as_text({region.at(base), SELFMAG})) ? load<Elf64_Ehdr>(region.at(base)) : Elf64_Ehdr{};
    for (size_t index = 0; index < header.e_phnum; ++index) {
        const auto segment = load<Elf64_Phdr>(region.at(base + header.e_phoff + index * sizeof(Elf64_Phdr)));
        if (segment.p_type == PT_LOAD && entry - base - segment.p_vaddr < segment.p_filesz) {
            start = base + segment.p_vaddr;
            end = start + segment.p_filesz;
        }
    }
    const std::string_view code = as_text({region.at(start), end - start});
    const std::lock_guard lock(mutex_);
    return programs_.try_emplace({start, std::string(code), wave_size}, code, start, target(), wave_size).first->second;
}

}  // namespace assay::stand_in
