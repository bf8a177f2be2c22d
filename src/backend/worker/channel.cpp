#include "backend/worker/channel.hpp"

#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <atomic>
#include <cstring>

#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/interrupt.hpp"

namespace assay::worker {

using namespace std::chrono_literals;

SharedMemory::~SharedMemory() {
    if (!bytes_.empty()) {
        ::munmap(bytes_.data(), bytes_.size());
    }
}

void SharedMemory::reserve(size_t size) {
    if (size <= bytes_.size()) {
        return;
    }
    constexpr size_t step = size_t{256} << 10;
    struct stat status {};
    ::fstat(file_.get(), &status);
    const bool must_grow = size > static_cast<size_t>(status.st_size);
    size = must_grow ? round_up(size + size / 4, step) : status.st_size;
    void* mapped = MAP_FAILED;
    if (!must_grow || ::ftruncate(file_.get(), size) == 0) {
        mapped = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
    }
    if (mapped == MAP_FAILED) {
        unsupported("cannot share {} MiB of memory with the worker: {}", size >> 20, system_reason());
    }
    if (!bytes_.empty()) {
        ::munmap(bytes_.data(), bytes_.size());
    }
    bytes_ = {static_cast<std::byte*>(mapped), size};
}

/// New memory is zero, so the parent has the first turn.
struct Channel::Header {
    std::atomic<End> turn;
    std::atomic<bool> asleep[2];
    uint8_t opcode;
    uint64_t message_bytes;
};

Channel::Channel(End end, Descriptor memory, Descriptor socket)
    : end_(end), memory_(std::move(memory)), socket_(std::move(socket)) {
    memory_.reserve(sizeof(Header));
}

Channel::Header& Channel::header() const {
    return *reinterpret_cast<Header*>(memory_.bytes().data());
}

bool Channel::is_my_turn() const {
    return header().turn == end_;
}

void Channel::send(uint8_t opcode, std::string_view message) {
    const End peer = end_ == End::parent ? End::worker : End::parent;
    memory_.reserve(sizeof(Header) + message.size());
    std::memcpy(memory_.bytes().data() + sizeof(Header), message.data(), message.size());
    header().opcode = opcode;
    header().message_bytes = message.size();
    header().turn = peer;
    if (header().asleep[static_cast<int>(peer)]) {
        ::send(socket_.get(), "!", 1, MSG_NOSIGNAL);
    }
}

bool Channel::spin(Clock::time_point until) const {
    // After this long the peer may be waiting for our core.
    const Clock::time_point start_yielding = Clock::now() + 50us;
    while (!is_my_turn()) {
        const Clock::time_point now = Clock::now();
        if (now > until) {
            return false;
        }
        if (now > start_yielding) {
            ::sched_yield();
        }
    }
    return true;
}

Channel::Arrival Channel::wait(Clock::time_point deadline) {
    constexpr auto longest_spin = 3ms;
    constexpr auto longest_sleep = 50ms;  // Another thread may catch the signal that interrupts this one.
    if (spin(std::min(deadline, Clock::now() + longest_spin))) {
        return Arrival::message;
    }
    std::atomic<bool>& asleep = header().asleep[static_cast<int>(end_)];
    asleep = true;
    while (!is_my_turn()) {
        check_interrupt();
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
        if (left <= 0ms) {
            return Arrival::deadline;
        }
        pollfd socket{socket_.get(), POLLIN, 0};
        const int sleep_ms = end_ == End::worker ? -1 : static_cast<int>(std::min(left, longest_sleep).count());
        char rings[64];
        if (::poll(&socket, 1, sleep_ms) > 0 && ::read(socket_.get(), rings, sizeof rings) <= 0 && !is_my_turn()) {
            return Arrival::peer_gone;
        }
    }
    asleep = false;
    return Arrival::message;
}

uint8_t Channel::opcode() const {
    return header().opcode;
}

std::string_view Channel::message() {
    const uint64_t size = header().message_bytes;
    memory_.reserve(sizeof(Header) + size);
    return {reinterpret_cast<const char*>(memory_.bytes().data()) + sizeof(Header), size};
}

}  // namespace assay::worker
