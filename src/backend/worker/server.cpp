#include "backend/worker/server.hpp"

#include <poll.h>

#include <thread>

#include "backend/devices.hpp"
#include "backend/worker/channel.hpp"
#include "backend/worker/protocol.hpp"
#include "runtime/runtime_device.hpp"
#include "runtime/wire.hpp"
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
            try {
                answer(request, reply);
            } catch (const Error& error) {
                encode((reply = {}).put(Reply::error), error);
            } catch (const std::bad_alloc&) {
                encode((reply = {}).put(Reply::error), Error(ErrorKind::unsupported, "the worker ran out of memory"));
            }
            channel_.send(reply.bytes());
        }
    }

private:
    void answer(WireReader& request, WireWriter& reply) {
        switch (request.get<Request>()) {
            case Request::open: return open(request, reply);
            case Request::compile: return compile(request, reply);
            case Request::run: return launch(request, reply);
        }
    }

    void open(WireReader& request, WireWriter& reply) {
        if (const std::string_view version = request.get_text(); version != ASSAY_VERSION) {
            unsupported("the worker is assay {} and its parent {}; set ASSAY_WORKER to the same version", ASSAY_VERSION,
                        version);
        }
        device_ = std::make_unique<RuntimeDevice>(open_runtime(request.get_text()));
        encode(reply.put(Reply::done), device_->info());
    }

    void compile(WireReader& request, WireWriter& reply) {
        const Module module{std::string(request.get_text()), request.get<int32_t>()};
        encode(reply.put(Reply::done), device_->compile(module));
        if (!modules_.find(module.key())) {
            modules_.add(module.key(), module);
        }
    }

    void launch(WireReader& request, WireWriter& reply) {
        const std::optional<Module> module = modules_.find(request.get_text());
        if (!module) {
            reply.put(Reply::not_compiled);
            return;
        }
        if (const auto size = request.get<uint64_t>(); size > buffers_.bytes().size()) {
            device_->keep_mapped({});
            buffers_.reserve(size);
            device_->keep_mapped(buffers_.bytes());
        }
        device_->run(decode_launch(request, *module, buffers_.bytes()));
        reply.put(Reply::done);
    }

    Channel channel_{Channel::End::worker, Descriptor(messages_descriptor), Descriptor(socket_descriptor)};
    SharedMemory buffers_{Descriptor(buffers_descriptor)};
    std::unique_ptr<RuntimeDevice> device_;
    Recent<Module> modules_{RuntimeDevice::loaded_modules};  // So a launch never compiles on its own time.
};

}  // namespace

int serve() {
    std::thread(watch_parent, ::getppid()).detach();
    Server().run();
    return 0;
}

}  // namespace assay::worker
