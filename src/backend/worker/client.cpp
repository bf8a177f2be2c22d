#include "backend/worker/client.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <mutex>
#include <utility>

#include "backend/worker/channel.hpp"
#include "backend/worker/protocol.hpp"
#include "runtime/launch.hpp"
#include "runtime/wire.hpp"
#include "support/fail.hpp"
#include "support/platform.hpp"
#include "support/process.hpp"

namespace assay::worker {
namespace {

constexpr Seconds longest_start{120};
constexpr Seconds longest_compile{600};

std::atomic<bool> runs_own_program;

std::string worker_program() {
    if (runs_own_program) {
        return running_executable();
    }
    if (const char* chosen = std::getenv("ASSAY_WORKER")) {
        return chosen;
    }
    const std::optional<std::string> found =
        find_program("assay", {std::filesystem::path(running_executable()).parent_path().string()});
    if (!found) {
        unsupported("the assay program, which runs the worker, is not beside this one or on PATH; set ASSAY_WORKER");
    }
    return *found;
}

std::pair<Descriptor, Descriptor> socket_pair() {
    int ends[2];
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        unsupported("cannot make a socket for the worker: {}", system_reason());
    }
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

/// One worker process.
struct Worker {
    explicit Worker(std::pair<Descriptor, Descriptor> sockets = socket_pair())
        : channel(Channel::End::parent, open_shared_memory(), std::move(sockets.first)),
          process({worker_program(), std::string(worker_argument)}, {{sockets.second.get(), socket_descriptor},
                                                                     {channel.memory_descriptor(), messages_descriptor},
                                                                     {buffers.descriptor(), buffers_descriptor},
                                                                     {STDERR_FILENO, STDOUT_FILENO}}) {}

    Channel channel;
    SharedMemory buffers{open_shared_memory()};
    Process process;
};

class WorkerDevice final : public Device {
public:
    explicit WorkerDevice(std::string name) : name_(std::move(name)) { info_ = start(); }

    [[nodiscard]] const DeviceInfo& info() const override { return info_; }

    Compilation compile(const Module& module) override {
        const std::lock_guard lock(mutex_);
        keep_worker();
        return send_module(module);
    }

    void run(const Launch& launch) override {
        validate(launch);
        const std::vector<size_t> starts = buffer_starts(launch);
        const std::lock_guard lock(mutex_);
        keep_worker();
        worker_->buffers.reserve(starts.back());
        const std::span<std::byte> block = worker_->buffers.bytes();
        for (size_t index = 0; index < launch.buffers.size(); ++index) {
            if (launch.buffers[index].use != Buffer::Use::output) {
                std::ranges::copy(launch.buffers[index].bytes, block.begin() + starts[index]);
            }
        }
        WireWriter request;
        encode(request.put(Request::run).put_text(launch.module.key()).put<uint64_t>(block.size()), launch);

        // A model keeps the time itself, and can say where the kernel was.
        const Seconds patience = launch.timeout + Seconds(info_.is_hardware ? 0 : 5);
        const auto on_deadline = [&] { throw_timeout(launch.timeout); };
        while (!exchange(request, patience, on_deadline)) {
            send_module(launch.module);
        }
        for (size_t index = 0; index < launch.buffers.size(); ++index) {
            const Buffer& buffer = launch.buffers[index];
            if (buffer.use != Buffer::Use::input) {
                std::ranges::copy(block.subspan(starts[index], buffer.bytes.size()), buffer.bytes.begin());
            }
        }
    }

private:
    void keep_worker() {
        if (!worker_) {
            start();
        }
    }

    DeviceInfo start() {
        worker_ = std::make_unique<Worker>();
        try {
            WireWriter request;
            request.put(Request::open).put_text(ASSAY_VERSION).put_text(name_);
            WireReader reply = *exchange(request, longest_start, [&] {
                unsupported("{} did not open within {} s; check the driver", name_, longest_start.count());
            });
            return decode_device_info(reply);
        } catch (const Error&) {
            worker_.reset();
            throw;
        }
    }

    Compilation send_module(const Module& module) {
        WireWriter request;
        request.put(Request::compile).put_text(module.code()).put<int32_t>(module.opt_level());
        WireReader reply = *exchange(request, longest_compile, [] {
            fault("time-out: the compiler was still running after {} s; shorten the code, or lower --opt",
                  longest_compile.count());
        });
        return decode_compilation(reply);
    }

    /// The body of the reply, or nothing if the worker lacks the module. `on_deadline` must throw.
    template <typename OnDeadline>
    std::optional<WireReader> exchange(const WireWriter& request, Seconds patience, const OnDeadline& on_deadline) {
        constexpr Seconds longer_than_anyone_waits{1e9};
        const auto wait = std::chrono::ceil<Channel::Clock::duration>(std::min(patience, longer_than_anyone_waits));

        // Whatever is thrown before the worker is put back ends it.
        std::unique_ptr<Worker> worker = std::move(worker_);
        worker->channel.send(request.bytes());
        switch (worker->channel.wait(Channel::Clock::now() + wait)) {
            case Channel::Arrival::deadline: on_deadline(); break;
            case Channel::Arrival::peer_gone: throw_crash(worker->process.wait());
            case Channel::Arrival::message: break;
        }
        WireReader reply(worker->channel.message());
        const auto status = reply.get<Reply>();
        if (status == Reply::error) {
            const Error error = decode_error(reply);
            if (error.kind() != ErrorKind::fault || !info_.is_hardware) {
                worker_ = std::move(worker);
            }
            throw Error(error);
        }
        worker_ = std::move(worker);
        return status == Reply::done ? std::optional(reply) : std::nullopt;
    }

    [[noreturn]] static void throw_crash(int status) {
        fault("the worker process {}; the next request starts a new one",
              status < 0 ? fmt::format("was ended by signal {} ({})", -status, ::strsignal(-status))
                         : fmt::format("exited with status {}", status));
    }

    std::string name_;
    DeviceInfo info_;
    std::mutex mutex_;
    std::unique_ptr<Worker> worker_;
};

}  // namespace

void use_own_program() {
    runs_own_program = true;
}

std::shared_ptr<Device> open_in_worker(const std::string& name) {
    return std::make_shared<WorkerDevice>(name);
}

}  // namespace assay::worker
