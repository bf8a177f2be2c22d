#include "backend/remote/remote_device.hpp"

#include "runtime/launch.hpp"
#include "support/fail.hpp"
#include "support/loading_limit.hpp"

namespace assay::remote {

Compilation RemoteDevice::compile(const Module& module) {
    const std::lock_guard lock(mutex_);
    keep_peer();
    return send_module(module);
}

Compilation RemoteDevice::send_module(const Module& module) {
    constexpr Seconds longest_compile{600};
    WireWriter request;
    request.put_text(module.key()).put_text(module.code()).put<int32_t>(module.opt_level());
    // NVIDIA's compiler may need minutes for a sound module, and ends by itself.
    const bool is_nvidias = info().is_hardware && info().target.starts_with("sm_");
    const std::optional<Seconds> left = is_nvidias ? std::nullopt : LoadingLimit::time_left();
    const Seconds patience = left ? std::min(std::max(*left, Seconds(0)) + grace(), longest_compile) : longest_compile;
    std::optional<Answer> answer = exchange(Request::compile, request, patience);
    if (!answer) {
        if (left) {
            LoadingLimit::check("the device's compiler");
        }
        fault("time-out: the compiler was still running after {} s; shorten the code, or lower --opt",
              longest_compile.count());
    }
    throw_any_error(*answer);
    return read_reply([&] { return decode_compilation(answer->body); });
}

Seconds RemoteDevice::launch_there(const Launch& launch, bool is_timed) {
    validate(launch);
    const std::lock_guard lock(mutex_);
    keep_peer();
    const Request kind = launch.grouping == Grouping{} ? Request::run : Request::run_grouped;
    WireWriter request;
    if (kind == Request::run_grouped) {
        encode(request, launch.grouping);
    }
    encode(request.put_text(launch.module.key()).put<uint8_t>(is_timed), launch);
    send_contents(launch, request);

    std::optional<Answer> answer = exchange(kind, request, launch.timeout + grace());
    if (answer && answer->status == Reply::not_compiled) {
        send_module(launch.module);
        answer = exchange(kind, request, launch.timeout + grace());
    }
    if (!answer) {
        throw_timeout(launch.timeout);
    }
    throw_any_error(*answer);
    return read_reply([&] {
        const Seconds time(answer->body.get<double>());
        receive_contents(launch, answer->body);
        return time;
    });
}

void RemoteDevice::throw_any_error(Answer& answer) {
    if (answer.status == Reply::done) {
        return;
    }
    if (answer.status != Reply::error) {
        unsupported("the device does not follow the protocol: it lacks a module that it has just been given");
    }
    const Error error = read_reply([&] { return decode_error(answer.body); });
    after_error(error, answer.body);
    throw Error(error);
}

}  // namespace assay::remote
