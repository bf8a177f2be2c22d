#include "backend/hsa/dispatcher.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "support/fail.hpp"

namespace assay::hsa {

Dispatcher::~Dispatcher() {
    if (ring_ != nullptr) {
        api_.hsa_queue_destroy(ring_);
    }
    if (done_ != 0) {
        api_.hsa_signal_destroy(done_);
    }
    api_.hsa_amd_memory_pool_free(arguments_.data());
}

void Dispatcher::start() {
    const auto on_error = [](Result result, Ring*, void*) { Api::get().note_queue_error(result); };
    if (done_ == 0) {
        api_.check(api_.hsa_signal_create(0, 0, nullptr, &done_), "make a signal");
    }
    api_.check(api_.hsa_queue_create(agent_.handle, agent_.info<uint32_t>(agent_info_queue_min_size), queue_type_multi,
                                     on_error, nullptr, UINT32_MAX, UINT32_MAX, &ring_),
               "make a queue");
}

uint64_t Dispatcher::place_arguments(std::span<const std::byte> arguments) {
    constexpr size_t page_bytes = 4096;
    if (arguments.size() > arguments_.size()) {
        const size_t bytes = round_up(arguments.size(), page_bytes);
        api_.hsa_amd_memory_pool_free(
            std::exchange(arguments_, {agent_.allocate(agent_.argument_pool, bytes), bytes}).data());
    }
    std::ranges::copy(arguments, arguments_.begin());
    return reinterpret_cast<uintptr_t>(arguments_.data());
}

/// The ring is empty, as each kernel is waited for. A packet counts once its first word is written.
void Dispatcher::submit(const amdgpu::DispatchPacket& packet) {
    constexpr size_t first_word_bytes = sizeof(uint32_t);
    const uint64_t index = api_.hsa_queue_add_write_index_relaxed(ring_, 1);
    auto* const slot = static_cast<std::byte*>(ring_->packets) + index % ring_->size * sizeof packet;
    std::memcpy(slot + first_word_bytes, reinterpret_cast<const std::byte*>(&packet) + first_word_bytes,
                sizeof packet - first_word_bytes);
    std::atomic_ref(*reinterpret_cast<uint32_t*>(slot)).store(load<uint32_t>(&packet), std::memory_order_release);
    api_.hsa_signal_store_screlease(ring_->doorbell, static_cast<int64_t>(index));
}

void Dispatcher::run(const KernelCall& call) {
    constexpr uint64_t ticks_between_looks = 1'000'000;  // 1 to 10 ms.
    if (call.shape.grouping != Grouping{}) {
        unsupported("the hsa device has no clusters or cooperative launches");
    }
    const auto& kernel = static_cast<const HsaKernel&>(*call.kernel);
    const std::lock_guard lock(mutex_);
    api_.throw_any_fault();
    if (ring_ == nullptr) {
        start();
    }
    amdgpu::DispatchPacket packet = kernel.code.packet(call.shape);
    packet.header = packet_type_kernel_dispatch | 1 << packet_header_barrier |
                    fence_scope_system << packet_header_scacquire_fence_scope |
                    fence_scope_system << packet_header_screlease_fence_scope;
    packet.descriptor = kernel.descriptor_address;
    packet.arguments = place_arguments(kernel.code.all_arguments(call));
    packet.completion_signal = done_;
    api_.hsa_signal_store_screlease(done_, 1);
    submit(packet);
    for (bool is_done = false; !is_done;) {
        is_done =
            api_.hsa_signal_wait_scacquire(done_, signal_condition_lt, 1, ticks_between_looks, wait_state_blocked) < 1;
        api_.throw_any_fault();
    }
}

}  // namespace assay::hsa
