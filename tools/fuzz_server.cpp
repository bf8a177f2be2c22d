// A libFuzzer target for the reader of the pipe protocol; docs/architecture.md says how to run it.

#include <fcntl.h>

#include "backend/pipe/server.hpp"
#include "runtime/launch.hpp"
#include "support/files.hpp"
#include "support/platform.hpp"

namespace {

using namespace assay;

/// Checks a launch as every device does, and touches each end of each buffer. It runs no code, to keep the fuzzer fast.
class TouchingDevice final : public Device {
public:
    [[nodiscard]] const DeviceInfo& info() const override { return info_; }
    Compilation compile(const Module& /*module*/) override { return {}; }

    void run(const Launch& launch) override {
        validate(launch);
        for (const Buffer& buffer : launch.buffers) {
            if (!buffer.bytes.empty()) {
                std::swap(buffer.bytes.front(), buffer.bytes.back());
            }
        }
    }

private:
    DeviceInfo info_;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    Descriptor input = open_shared_memory();
    write_all(input.get(), as_text(std::as_bytes(std::span(data, size))));
    ::lseek(input.get(), 0, SEEK_SET);
    pipe::Connection client(std::move(input), Descriptor(::open("/dev/null", O_WRONLY)));
    try {
        pipe::serve(client, std::make_shared<TouchingDevice>(), Seconds(1));
    } catch (const Error&) {
        return 0;
    }
    return 0;
}
