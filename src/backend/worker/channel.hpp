#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string_view>

#include "support/descriptor.hpp"

namespace assay::worker {

/// Memory that two processes map. Either may grow it.
class SharedMemory {
public:
    explicit SharedMemory(Descriptor file) : file_(std::move(file)) {}
    SharedMemory(const SharedMemory&) = delete;
    SharedMemory& operator=(const SharedMemory&) = delete;
    ~SharedMemory();

    /// Maps at least `size` bytes. When it has to grow, the contents stay but the address changes.
    void reserve(size_t size);

    [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }
    [[nodiscard]] int descriptor() const { return file_.get(); }

private:
    Descriptor file_;
    std::span<std::byte> bytes_;
};

/// Two processes take turns to send one message. The receiver spins briefly, then sleeps on a socket, which also
/// tells it when the other process has gone.
class Channel {
public:
    using Clock = std::chrono::steady_clock;
    enum class End { parent, worker };
    enum class Arrival { message, peer_gone, deadline };

    Channel(End end, Descriptor memory, Descriptor socket);

    void send(uint8_t opcode, std::string_view message);

    /// Throws if the process is interrupted.
    Arrival wait(Clock::time_point deadline = Clock::time_point::max());

    /// What arrived. It stays valid until the next `send`.
    std::string_view message();
    [[nodiscard]] uint8_t opcode() const;

    [[nodiscard]] int memory_descriptor() const { return memory_.descriptor(); }

private:
    struct Header;

    [[nodiscard]] Header& header() const;
    [[nodiscard]] bool is_my_turn() const;
    [[nodiscard]] bool spin(Clock::time_point until) const;

    End end_;
    SharedMemory memory_;
    Descriptor socket_;
};

}  // namespace assay::worker
