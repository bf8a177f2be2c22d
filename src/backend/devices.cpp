#include "backend/devices.hpp"

#include <charconv>

#include "backend/cuda/cuda_runtime.hpp"
#include "backend/model/model_runtime.hpp"
#include "backend/worker/client.hpp"
#include "runtime/runtime_device.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

/// A device's name, such as "cuda:1", in its two parts. A bare number is a GPU's.
struct DeviceName {
    std::string_view kind;
    std::string_view detail;

    explicit DeviceName(std::string_view name) : kind(name.substr(0, name.find(':'))) {
        detail = name.substr(std::min(kind.size() + 1, name.size()));
        if (!name.empty() && name.find_first_not_of("0123456789") == std::string_view::npos) {
            kind = "cuda";
            detail = name;
        }
        if (kind == "hsa" || kind == "vulkan" || kind == "exec" || kind == "ssh") {
            unsupported(
                "device {} is not available: this version has no {} back end; 'assay devices' lists what is usable",
                in_quotes(name), kind);
        }
        if (kind != "cuda" && kind != "model") {
            bad_input("there is no device called {}; choose cuda, cuda:N or model ('assay devices' lists them)",
                      in_quotes(name));
        }
    }

    [[nodiscard]] int ordinal() const {
        unsigned short number = 0;
        const auto result = std::from_chars(detail.data(), detail.data() + detail.size(), number);
        if (!detail.empty() && (result.ec != std::errc() || result.ptr != detail.data() + detail.size())) {
            bad_input("{} is not the number of a device; write it like cuda:0", in_quotes(detail));
        }
        return number;
    }
};

/// Throws an Error that gives only the reason.
std::shared_ptr<Device> open_gpu(int ordinal) {
    cuda::require_driver();
    return worker::open_in_worker(fmt::format("cuda:{}", ordinal));
}

}  // namespace

std::unique_ptr<Runtime> open_runtime(std::string_view name) {
    const DeviceName parts(name);
    return parts.kind == "cuda" ? cuda::open_runtime(parts.ordinal()) : model::open_runtime(parts.detail);
}

std::shared_ptr<Device> open_device(std::string_view name) {
    if (name.empty()) {
        try {
            return open_gpu(0);
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::unsupported) {
                throw;
            }
            return open_device("model");
        }
    }
    const DeviceName parts(name);
    if (parts.kind == "model") {
        // It interprets, checks each access and keeps the time, so a bad kernel cannot harm this process.
        return std::make_shared<RuntimeDevice>(open_runtime(name));
    }
    const int ordinal = parts.ordinal();
    try {
        return open_gpu(ordinal);
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::interrupted) {
            throw;
        }
        unsupported("device cuda:{} is not available: {}. 'assay devices' lists what is usable; -d model needs no GPU",
                    ordinal, error.what());
    }
}

DeviceSurvey survey_devices() {
    DeviceSurvey survey;
    try {
        for (int ordinal = 0;; ++ordinal) {
            survey.usable.push_back(open_gpu(ordinal)->info());
        }
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::interrupted) {
            throw;
        }
        if (survey.usable.empty()) {
            survey.absent.push_back({"cuda", error.what()});
        }
    }
    survey.usable.push_back(open_device("model")->info());
    return survey;
}

}  // namespace assay
