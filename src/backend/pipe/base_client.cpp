#include "backend/pipe/base_client.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "backend/pipe/protocol.hpp"
#include "backend/pipe/server_process.hpp"
#include "backend/remote/messages.hpp"
#include "lang/modules.hpp"
#include "runtime/launch.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/recent.hpp"
#include "support/text.hpp"

namespace assay::pipe {
namespace {

[[noreturn]] void cannot_send(std::string_view what) {
    unsupported("the server has only the base opcodes, which cannot carry {}", what);
}

void require_only_buffers(const Launch& launch) {
    bool is_plain = launch.pointers.size() == launch.buffers.size() &&
                    launch.arguments.size() == launch.buffers.size() * sizeof(DeviceAddress);
    for (size_t index = 0; is_plain && index < launch.pointers.size(); ++index) {
        const BufferPointer& pointer = launch.pointers[index];
        is_plain = pointer.buffer == index && pointer.argument_offset == index * sizeof(DeviceAddress) &&
                   pointer.buffer_offset == 0;
    }
    if (launch.grouping != Grouping{}) {
        cannot_send("clusters or a cooperative launch");
    }
    if (!is_plain) {
        cannot_send("arguments other than the buffers, in order");
    }
    if (launch.buffers.size() > base_buffers || buffer_starts(launch).back() > largest_bytes) {
        cannot_send("more than 16 buffers, or 1 GiB");
    }
}

void require_one_kernel(const Module& module) {
    if (module.opt_level() != Module::highest_opt_level) {
        cannot_send("an optimisation level");
    }
    size_t kernels = 1;
    try {
        kernels = read_signatures(module.code()).size();
    } catch (const Error&) {
        return;  // The server may take code that assay cannot read.
    }
    if (kernels > 1) {
        cannot_send("the name of one of several kernels");
    }
}

/// In the order of the testbed's own client.
std::string encode_requests(const Launch& launch, const std::string& shader_path) {
    WireWriter out;
    out.put(BaseRequest::begin).put(BaseRequest::shader_file).put<uint32_t>(shader_path.size()).put_raw(shader_path);
    for (uint32_t index = 0; index < launch.buffers.size(); ++index) {
        if (const Buffer& buffer = launch.buffers[index]; buffer.use != Buffer::Use::input) {
            out.put(BaseRequest::want_result).put(index).put<uint32_t>(buffer.bytes.size());
        }
    }
    for (uint32_t index = 0; index < launch.buffers.size(); ++index) {
        if (const Buffer& buffer = launch.buffers[index]; buffer.use != Buffer::Use::output) {
            out.put(BaseRequest::buffer_data)
                .put(index)
                .put<uint32_t>(buffer.bytes.size())
                .put_raw(as_text(buffer.bytes));
        }
    }
    out.put(BaseRequest::group_memory).put(launch.shared_bytes).put(BaseRequest::execute);
    for (const Dim3 size : {launch.grid, launch.group}) {
        out.put(size.x).put(size.y).put(size.z);
    }
    return out.bytes();
}

struct Outcome {
    Seconds time{0};
    std::optional<std::string> error;
};

/// Throws an Error for a reply that breaks the protocol.
Outcome read_outcome(Connection& server, const Launch& launch) {
    if (const auto first = server.get<BaseReply>(); first != BaseReply::begin) {
        bad_input("it begins with opcode {}, not 1", static_cast<int>(first));
    }
    std::vector<bool> is_due;
    for (const Buffer& buffer : launch.buffers) {
        is_due.push_back(buffer.use != Buffer::Use::input);
    }
    Outcome outcome;
    bool has_time = false;
    for (auto opcode = server.get<BaseReply>(); opcode != BaseReply::end; opcode = server.get<BaseReply>()) {
        if (opcode == BaseReply::time && !std::exchange(has_time, true)) {
            outcome.time = std::chrono::duration<double, std::nano>(server.get<uint64_t>());
        } else if (opcode == BaseReply::error && !outcome.error) {
            const std::string text = server.get_sized("the error's text");
            outcome.error = text.substr(0, text.find('\0'));
        } else if (opcode == BaseReply::buffer) {
            const auto index = server.get<uint32_t>();
            const auto size = server.get<uint32_t>();
            if (index >= is_due.size() || !is_due[index] || size != launch.buffers[index].bytes.size()) {
                bad_input("it has buffer {} with {}, which was not asked for", index, counted(size, "byte"));
            }
            server.read(size).copy(reinterpret_cast<char*>(launch.buffers[index].bytes.data()), size);
            is_due[index] = false;
        } else {
            bad_input("it has an unknown or repeated opcode, {}", static_cast<int>(opcode));
        }
    }
    if (const auto missing = std::ranges::find(is_due, true); missing != is_due.end() && !outcome.error) {
        bad_input("it lacks buffer {}", missing - is_due.begin());
    }
    return outcome;
}

class BaseDevice final : public Device {
public:
    explicit BaseDevice(Route route) : route_(std::move(route)) {}
    BaseDevice(const BaseDevice&) = delete;
    BaseDevice& operator=(const BaseDevice&) = delete;
    ~BaseDevice() override {
        if (server_) {
            server_->dismiss();
        }
    }

    [[nodiscard]] const DeviceInfo& info() const override { return info_; }

    Compilation compile(const Module& module) override {
        const std::lock_guard lock(mutex_);
        file_of(module);
        return {};
    }

    void run(const Launch& launch) override { run_timed(launch); }

    Seconds run_timed(const Launch& launch) override {
        validate(launch);
        require_only_buffers(launch);
        const std::lock_guard lock(mutex_);
        const Outcome outcome = exchange(launch, encode_requests(launch, file_of(launch.module)));
        if (outcome.error) {
            fault("the server reports: {}", trim(*outcome.error));
        }
        return outcome.time;
    }

private:
    /// A file, as the testbed on macOS refuses a shader's bytes.
    std::string file_of(const Module& module) {
        std::shared_ptr<TemporaryFile> file = shaders_.find(module.key()).value_or(nullptr);
        if (!file || file->is_inherited()) {
            require_one_kernel(module);
            file = std::make_shared<TemporaryFile>(module.code());
            shaders_.add(module.key(), file);
        }
        return file->path();
    }

    Outcome exchange(const Launch& launch, const std::string& requests) {
        constexpr Seconds time_to_start_and_compile{2};

        // Leaving before the server is put back ends it.
        std::unique_ptr<ServerProcess> server =
            server_ && !server_->is_inherited() ? std::move(server_) : std::make_unique<ServerProcess>(route_);
        try {
            server->connection().set_patience(launch.timeout + time_to_start_and_compile);
            server->connection().write(requests);
            Outcome outcome = remote::read_reply([&] { return read_outcome(server->connection(), launch); });
            server_ = std::move(server);
            has_answered_ = true;
            return outcome;
        } catch (const Broken& broken) {
            if (broken.cause == Broken::Cause::silent) {
                throw_timeout(launch.timeout);
            }
            if (!has_answered_) {
                unsupported("the server {} before its first reply; check that it speaks the pipe protocol",
                            server->dismiss());
            }
            fault("the server {}; the next request starts a new one", server->dismiss());
        }
    }

    Route route_;
    DeviceInfo info_{.id = route_.id,
                     .name = "a server with the base opcodes",
                     .target = "sm_90a",
                     .driver = "unknown" + program_mark(route_),
                     .compiler = "unknown",
                     .ptx_version = "8.0"};
    std::mutex mutex_;
    Recent<std::shared_ptr<TemporaryFile>> shaders_{4};
    std::unique_ptr<ServerProcess> server_;
    bool has_answered_ = false;
};

}  // namespace

std::shared_ptr<Device> open_base_device(Route route) {
    return std::make_shared<BaseDevice>(std::move(route));
}

}  // namespace assay::pipe
