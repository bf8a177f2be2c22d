#include "backend/pipe/connection.hpp"

#include <poll.h>

#include <cerrno>
#include <csignal>

#include "backend/pipe/protocol.hpp"
#include "support/fail.hpp"
#include "support/interrupt.hpp"
#include "support/text.hpp"

namespace assay::pipe {
namespace {

/// Writes with no SIGPIPE, and leaves the program's handling of that signal as it is.
ssize_t write_quietly(int descriptor, std::string_view bytes) {
    sigset_t broken_pipe;
    sigset_t before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    const int failure = errno;
    sigset_t pending;
    int taken = 0;
    if (sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE) == 1) {
        sigwait(&broken_pipe, &taken);
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    errno = failure;
    return count;
}

bool may_try_again() {
    return errno == EINTR || errno == EAGAIN;
}

}  // namespace

void Connection::await(const Descriptor& descriptor, short events) const {
    constexpr int interval_ms = 50;  // Another thread may catch the signal that interrupts this one.
    const auto start = std::chrono::steady_clock::now();
    pollfd watched{descriptor.get(), events, 0};
    do {
        check_interrupt();
        if (std::chrono::steady_clock::now() - start > patience_) {
            throw Broken{Broken::Cause::silent};
        }
    } while (::poll(&watched, 1, interval_ms) <= 0);
}

bool Connection::refill() {
    constexpr size_t buffer_bytes = size_t{256} << 10;
    buffer_.resize(buffer_bytes);
    ssize_t count = 0;
    do {
        await(input_, POLLIN);
        count = ::read(input_.get(), buffer_.data(), buffer_.size());
    } while (count < 0 && may_try_again());
    unread_ = std::string_view(buffer_).substr(0, std::max<ssize_t>(count, 0));
    return count > 0;
}

std::optional<uint8_t> Connection::next_opcode() {
    if (unread_.empty() && !refill()) {
        return std::nullopt;
    }
    return get<uint8_t>();
}

std::string Connection::read(size_t count) {
    std::string bytes;
    while (bytes.size() < count) {
        if (unread_.empty() && !refill()) {
            throw Broken{Broken::Cause::closed};
        }
        const std::string_view part = unread_.substr(0, count - bytes.size());
        bytes += part;
        unread_.remove_prefix(part.size());
    }
    return bytes;
}

size_t Connection::get_length(std::string_view what) {
    const auto length = get<uint32_t>();
    if (length > largest_bytes) {
        bad_input("{} claims {}, over the limit of 1 GiB", what, counted(length, "byte"));
    }
    return length;
}

void Connection::write(std::string_view bytes) {
    while (!bytes.empty()) {
        await(output_, POLLOUT);
        const ssize_t count = write_quietly(output_.get(), bytes);
        if (count < 0 && !may_try_again()) {
            throw Broken{Broken::Cause::closed};
        }
        bytes.remove_prefix(std::max<ssize_t>(count, 0));
    }
}

void Connection::write_message(uint8_t opcode, std::string_view body) {
    // A short message goes in one piece, so that ssh sends it in one packet.
    constexpr size_t joined_bytes = size_t{64} << 10;
    const std::string_view start = body.substr(0, joined_bytes);
    write(WireWriter().put(opcode).put<uint32_t>(body.size()).put_raw(start).bytes());
    write(body.substr(start.size()));
}

}  // namespace assay::pipe
