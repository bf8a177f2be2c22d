#include "backend/pipe/client.hpp"

#include <cstdlib>

#include "backend/pipe/base_client.hpp"
#include "backend/pipe/protocol.hpp"
#include "backend/pipe/server_process.hpp"
#include "backend/remote/remote_device.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::pipe {
namespace {

using remote::read_reply;
using remote::Reply;
using remote::Request;

/// Over ssh, it includes typing a password.
Seconds longest_start(const Route& route) {
    const char* chosen = std::getenv("ASSAY_START_TIMEOUT");
    const double seconds = chosen == nullptr ? 0 : std::strtod(chosen, nullptr);
    const double usual = route.is_ssh ? 120 : 20;
    return Seconds(seconds > 0 ? seconds : usual);
}

Reply read_status(Connection& server) {
    const auto status = server.get<Reply>();
    if (status < Reply::done || status > Reply::not_compiled) {
        bad_input(
            "it begins with the byte {}, which is no opcode of a reply; the server must print nothing else to standard "
            "output",
            static_cast<int>(status));
    }
    return status;
}

/// Nothing if the server ends instead.
std::optional<DeviceInfo> shake_hands(Connection& server, const Route& route) {
    server.set_patience(longest_start(route));
    try {
        server.write_message(static_cast<uint8_t>(Request::hello), WireWriter().put(protocol_version).bytes());
        const Reply status = read_status(server);
        const std::string body = server.get_sized("it");
        WireReader fields(body);
        if (status != Reply::done) {
            unsupported("{}", decode_error(fields).what());
        }
        if (fields.get<uint32_t>() < protocol_version) {
            bad_input("its version is below {}", protocol_version);
        }
        DeviceInfo info = decode_device_info(fields);
        info.id = route.id;
        info.driver += program_mark(route);
        info.is_remote = route.is_ssh;
        return info;
    } catch (const Broken& broken) {
        if (broken.cause == Broken::Cause::silent) {
            unsupported("it did not answer the handshake within {} s (ASSAY_START_TIMEOUT)",
                        longest_start(route).count());
        }
        return std::nullopt;
    }
}

class PipeDevice final : public remote::RemoteDevice {
public:
    PipeDevice(Route route, std::unique_ptr<ServerProcess> server, DeviceInfo info)
        : route_(std::move(route)), server_(std::move(server)), info_(std::move(info)) {}
    PipeDevice(const PipeDevice&) = delete;
    PipeDevice& operator=(const PipeDevice&) = delete;
    ~PipeDevice() override {
        if (server_) {
            server_->dismiss();
        }
    }

    [[nodiscard]] const DeviceInfo& info() const override { return info_; }

private:
    void keep_peer() override {
        if (server_ && !server_->is_inherited()) {
            return;
        }
        auto server = std::make_unique<ServerProcess>(route_);
        const std::optional<DeviceInfo> info = read_reply([&] { return shake_hands(server->connection(), route_); });
        if (!info) {
            unsupported("the server was started again, and {}", server->dismiss());
        }
        // Answers carry the first one's receipt.
        if (info->name != info_.name || info->driver != info_.driver || info->target != info_.target) {
            unsupported("the server was started again, and now has another device: {}", in_quotes(info->name));
        }
        server_ = std::move(server);
    }

    std::optional<Answer> exchange(Request request, const WireWriter& body, Seconds patience) override {
        if (body.bytes().size() > largest_bytes) {
            bad_input("a message of {} is over the pipe's limit of 1 GiB", counted(body.bytes().size(), "byte"));
        }
        // Leaving before the server is put back ends it.
        std::unique_ptr<ServerProcess> server = std::move(server_);
        Connection& connection = server->connection();
        try {
            connection.set_patience(patience);
            connection.write_message(static_cast<uint8_t>(request), body.bytes());
            const Reply status = read_reply([&] { return read_status(connection); });
            reply_ = read_reply([&] { return connection.get_sized("it"); });
            server_ = std::move(server);
            return Answer{status, WireReader(reply_)};
        } catch (const Broken& broken) {
            if (broken.cause == Broken::Cause::silent) {
                return std::nullopt;
            }
            fault("the server {}; the next request starts a new one", server->dismiss());
        }
    }

    void send_contents(const Launch& launch, WireWriter& request) override {
        if (buffer_starts(launch).back() >= largest_bytes) {
            bad_input("the launch's buffers are over the pipe's limit of 1 GiB");
        }
        encode_contents(request, launch, Buffer::Use::output);
    }

    void receive_contents(const Launch& launch, WireReader& reply) override {
        decode_contents(reply, launch, Buffer::Use::input);
        if (reply.remaining() != 0) {
            bad_input("it has {} too many", counted(reply.remaining(), "byte"));
        }
    }

    /// The server may have to start a new worker first.
    [[nodiscard]] Seconds grace() const override { return Seconds(10); }

    Route route_;
    std::unique_ptr<ServerProcess> server_;
    DeviceInfo info_;
    std::string reply_;
};

}  // namespace

std::shared_ptr<Device> open_device(const Route& route) {
    auto server = std::make_unique<ServerProcess>(route);
    if (std::optional<DeviceInfo> info = read_reply([&] { return shake_hands(server->connection(), route); })) {
        return std::make_shared<PipeDevice>(route, std::move(server), std::move(*info));
    }
    const std::string end = server->dismiss();
    if (route.is_ssh) {
        unsupported(
            "ssh {}; check that it reaches the host, and that assay is on PATH there or ASSAY_REMOTE_PROGRAM names it",
            end);
    }
    return open_base_device(route);
}

}  // namespace assay::pipe
