#pragma once

#include "backend/remote/messages.hpp"
#include "runtime/backend_device.hpp"
#include "runtime/wire.hpp"
#include "support/recent.hpp"

namespace assay::remote {

/// The serving side of `compile` and `run`.
class Responder {
public:
    explicit Responder(std::shared_ptr<Device> device) : device_(std::move(device)) {}

    [[nodiscard]] Device& device() const { return *device_; }

    Reply compile(WireReader& request, WireWriter& reply);

    /// With `contents_follow`, the buffers' contents are in the request and go in the reply.
    Reply run(Request kind, WireReader& request, WireWriter& reply, const BlockSource& block_source,
              bool contents_follow);

private:
    std::shared_ptr<Device> device_;
    Recent<Module> modules_{BackendDevice::loaded_modules};  // So a launch never compiles on its own time.
};

/// Calls `answer`, and makes a reply of an Error that it throws.
Reply answer_or_error(WireWriter& reply, const std::function<Reply()>& answer);

}  // namespace assay::remote
