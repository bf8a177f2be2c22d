#include "backend/worker/server.hpp"

#include <poll.h>

#include <thread>

#include "backend/cuda/cuda_backend.hpp"
#include "backend/devices.hpp"
#include "backend/remote/responder.hpp"
#include "backend/worker/channel.hpp"
#include "backend/worker/protocol.hpp"
#include "support/fail.hpp"

namespace assay::worker {
namespace {

/// Ends the process when the parent goes, even in the middle of a kernel.
void watch_parent(pid_t parent) {
    // A child that the parent forked may keep the socket open, so its hang-up alone is not enough.
    constexpr int interval_ms = 200;
    pollfd socket{socket_descriptor, 0, 0};
    while (::poll(&socket, 1, interval_ms) <= 0 && ::getppid() == parent) {
    }
    ::_exit(0);
}

class Server {
public:
    void run() {
        while (channel_.wait() == Channel::Arrival::message) {
            WireReader request(channel_.message());
            WireWriter reply;
            Aftermath aftermath;
            const remote::Reply status = remote::answer_or_error(reply, [&] {
                try {
                    return answer(request, reply);
                } catch (const Error& error) {
                    aftermath = {error.status(), is_device_lost_by(error)};
                    throw;
                }
            });
            if (status == remote::Reply::error) {
                reply.put(aftermath.status).put<uint8_t>(aftermath.is_device_lost);
            }
            channel_.send(static_cast<uint8_t>(status), reply.bytes());
        }
    }

private:
    /// Which errors stick is the driver's affair, so it is asked. After a fault a kernel may still be running.
    [[nodiscard]] bool is_device_lost_by(const Error& error) const {
        return device_ && device_->info().is_hardware && (error.kind() == ErrorKind::fault || !device_->is_alive());
    }

    remote::Reply answer(WireReader& request, WireWriter& reply) {
        switch (const auto kind = static_cast<remote::Request>(channel_.opcode())) {
            case remote::Request::hello: return open(request, reply);
            case remote::Request::compile: return responder_->compile(request, reply);
            default:
                return responder_->run(
                    kind, request, reply, [this](uint64_t bytes, uint64_t) { return block(bytes); }, false);
        }
    }

    remote::Reply open(WireReader& request, WireWriter& reply) {
        if (const std::string_view version = request.get_text(); version != ASSAY_VERSION) {
            unsupported("the worker is assay {} and its parent {}; set ASSAY_WORKER to the same version", ASSAY_VERSION,
                        version);
        }
        device_ = std::make_shared<BackendDevice>(open_backend(request.get_text()));
        responder_.emplace(device_);
        encode(reply, device_->info());
        return remote::Reply::done;
    }

    std::span<std::byte> block(uint64_t bytes) {
        if (bytes > buffers_.bytes().size()) {
            device_->keep_mapped({});
            buffers_.reserve(bytes);
            device_->keep_mapped(buffers_.bytes());
        }
        return buffers_.bytes();
    }

    Channel channel_{Channel::End::worker, Descriptor(messages_descriptor), Descriptor(socket_descriptor)};
    SharedMemory buffers_{Descriptor(buffers_descriptor)};
    std::shared_ptr<BackendDevice> device_;
    std::optional<remote::Responder> responder_;
};

}  // namespace

int serve() {
    cuda::tune_for_worker();
    std::thread(watch_parent, ::getppid()).detach();
    Server().run();
    return 0;
}

}  // namespace assay::worker
