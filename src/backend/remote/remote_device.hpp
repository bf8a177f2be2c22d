#pragma once

#include <mutex>
#include <optional>

#include "backend/remote/messages.hpp"
#include "runtime/wire.hpp"

namespace assay::remote {

/// A device in another process, whatever carries the messages. It takes one request at a time.
class RemoteDevice : public Device {
public:
    Compilation compile(const Module& module) final;
    void run(const Launch& launch) final { launch_there(launch, false); }
    Seconds run_timed(const Launch& launch) final { return launch_there(launch, true); }

protected:
    /// Its body is valid until the next exchange.
    struct Answer {
        Reply status;
        WireReader body;
    };

    /// Starts the other process, if it is not running.
    virtual void keep_peer() = 0;

    /// Nothing if the time ran out. Then, and when it throws, the other process is ended.
    virtual std::optional<Answer> exchange(Request request, const WireWriter& body, Seconds patience) = 0;

    /// Move the buffers' contents, in the messages or beside them.
    virtual void send_contents(const Launch& launch, WireWriter& request) = 0;
    virtual void receive_contents(const Launch& launch, WireReader& reply) = 0;

    /// How much longer than a launch's time-out to wait, for a peer that keeps the time itself.
    [[nodiscard]] virtual Seconds grace() const = 0;

    /// `rest` is what follows the error in the reply.
    virtual void after_error(const Error& /*error*/, WireReader& /*rest*/) {}

private:
    Seconds launch_there(const Launch& launch, bool is_timed);
    Compilation send_module(const Module& module);
    void throw_any_error(Answer& answer);

    std::mutex mutex_;
};

}  // namespace assay::remote
