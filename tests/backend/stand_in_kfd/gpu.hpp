#pragma once

// A stand-in for Linux's amdkfd driver and one GPU, to preload under AMD's real runtime. The model executes its
// dispatches. It shows that the hsa back end uses the runtime sensibly, and nothing about any GPU.

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "model/rdna/code.hpp"

namespace assay::stand_in {

inline constexpr uint32_t gpu_id = 4242;

/// STAND_IN_TARGET, else gfx1036.
const amdgpu::Target& target();

class Gpu {
public:
    /// It is never destroyed, as the runtime's threads outlive `main`.
    static Gpu& get();

    /// The device files are copies of this sparse one, so that the runtime can map memory from them.
    [[nodiscard]] int file() const { return file_; }

    /// Returns the offset in the file. `host` is the caller's own memory, or null.
    uint64_t allocate(uint64_t address, uint64_t bytes, std::byte* host);
    void free(uint64_t address);
    uint64_t reserve(uint64_t bytes);

    struct Ring {
        uint64_t packets = 0;
        uint64_t bytes = 0;
        uint64_t read_index = 0;  ///< Its address.
    };

    uint32_t start_queue(Ring ring);
    void stop_queue(uint32_t id);

    /// Whether there was a wild access that is not yet reported.
    bool take_memory_fault() { return has_memory_fault_.exchange(false); }

private:
    struct Allocation {
        std::span<std::byte> bytes;
        std::optional<uint64_t> offset;
    };

    Gpu();
    model::Regions regions();
    void serve(const Ring& ring, const std::stop_token& stop);
    void execute(uint64_t packet_address);
    const model::rdna::Code& program_at(const model::Region& region, uint64_t entry, unsigned wave_size);

    int file_;
    std::mutex mutex_;
    uint64_t file_used_ = 1 << 20;
    std::map<uint64_t, Allocation> allocations_;
    std::map<uint32_t, std::jthread> queues_;
    uint32_t next_queue_ = 0;
    std::map<std::tuple<uint64_t, std::string, unsigned>, model::rdna::Code> programs_;
    std::atomic<bool> has_memory_fault_ = false;
};

}  // namespace assay::stand_in
