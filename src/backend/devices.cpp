#include "backend/devices.hpp"

#include <charconv>

#include "backend/cuda/cuda_backend.hpp"
#include "backend/hsa/api.hpp"
#include "backend/hsa/hsa_backend.hpp"
#include "backend/model/model_backend.hpp"
#include "backend/pipe/client.hpp"
#include "backend/vulkan/api.hpp"
#include "backend/vulkan/vulkan_backend.hpp"
#include "backend/worker/client.hpp"
#include "isa/amdgpu/decoder.hpp"
#include "isa/spirv/snippet.hpp"
#include "runtime/backend_device.hpp"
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
        if (!name.empty() && has_only_digits(name)) {
            kind = "cuda";
            detail = name;
        }
        if (!is_gpu() && kind != "model" && !is_piped()) {
            bad_input(
                "there is no device called {}; choose cuda[:N], hsa[:N], vulkan[:N], model[:TARGET], exec:COMMAND or "
                "ssh://HOST/DEVICE ('assay devices' lists those here)",
                in_quotes(name));
        }
    }

    [[nodiscard]] bool is_gpu() const { return kind == "cuda" || kind == "hsa" || kind == "vulkan"; }
    [[nodiscard]] std::string gpu_id() const { return fmt::format("{}:{}", kind, ordinal()); }
    [[nodiscard]] bool is_piped() const { return kind == "exec" || kind == "ssh"; }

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
std::shared_ptr<Device> open_gpu(const DeviceName& name) {
    name.kind == "cuda" ? cuda::require_driver()
                        : (name.kind == "hsa" ? hsa::require_runtime() : vulkan::require_loader());
    return worker::open_in_worker(name.gpu_id());
}

/// Opens the GPU, or the model where there is no such GPU. One that is there and fails to open is an Error.
template <typename Open>
auto open_default(const Open& open, std::string_view gpu = "cuda", std::string_view model = "model") {
    try {
        return open(gpu);
    } catch (const Error& error) {
        if (error.status() != Status::no_device) {
            throw;
        }
        return open(model);
    }
}

template <typename Open>
auto open_for(Isa language, std::string_view name, std::string_view amd_target, const Open& open) {
    if (spirv::is_for_vulkan(language)) {
        return open(has_only_digits(name) ? fmt::format("vulkan:{}", name) : std::string(name));
    }
    if (language != Isa::amdgpu) {
        return open(name);
    }
    const std::string model = fmt::format("model:{}", amd_target);
    if (name.empty()) {
        return open_default(open, "hsa", model);
    }
    const bool is_number = has_only_digits(name);
    return open(is_number ? fmt::format("hsa:{}", name) : (name == "model" ? model : std::string(name)));
}

/// Calls `open`, and puts the device's name to the reason why it failed.
template <typename Open>
auto open_named(std::string_view name, std::string_view advice, const Open& open) {
    try {
        return open();
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::interrupted) {
            throw;
        }
        throw Error(ErrorKind::unsupported, fmt::format("device {} is not available: {}{}", name, error.what(), advice),
                    0, error.status());
    }
}

std::string advice_for(const DeviceName& name) {
    return std::string(". 'assay devices' lists what is usable") +
           (name.kind == "vulkan" ? "" : "; -d model needs no GPU");
}

}  // namespace

std::unique_ptr<Backend> open_backend(std::string_view name) {
    const DeviceName parts(name);
    if (!parts.is_gpu()) {
        return model::open_backend(parts.detail);
    }
    if (parts.kind == "vulkan") {
        return vulkan::open_backend(parts.ordinal());
    }
    return parts.kind == "cuda" ? cuda::open_backend(parts.ordinal()) : hsa::open_backend(parts.ordinal());
}

std::unique_ptr<Backend> open_local_backend(std::string_view name) {
    if (name.empty()) {
        return open_default(open_local_backend);
    }
    const DeviceName parts(name);
    if (!parts.is_gpu()) {
        return parts.is_piped() ? nullptr : open_backend(name);
    }
    return open_named(parts.gpu_id(), advice_for(parts), [&] { return open_backend(name); });
}

Runtime open_runtime(std::string_view name) {
    std::unique_ptr<Backend> backend = open_local_backend(name);
    if (!backend) {
        unsupported("{} runs only whole launches, and has no runtime; use it as a Device, or run this program there",
                    in_quotes(name));
    }
    return Runtime(std::move(backend));
}

std::shared_ptr<Device> open_device(std::string_view name) {
    if (name.empty()) {
        return open_default(open_device);
    }
    const DeviceName parts(name);
    if (parts.kind == "model") {
        // It interprets, checks each access and keeps the time, so a bad kernel cannot harm this process.
        return std::make_shared<BackendDevice>(open_backend(name));
    }
    if (parts.is_piped()) {
        const pipe::Route route = pipe::route_to(name);
        return open_named(in_quotes(name), "", [&] { return pipe::open_device(route); });
    }
    return open_named(parts.gpu_id(), advice_for(parts), [&] { return open_gpu(parts); });
}

std::shared_ptr<Device> open_device_for(Isa language, std::string_view name, std::string_view amd_target) {
    return open_for(language, name, amd_target, open_device);
}

std::unique_ptr<Backend> open_local_backend_for(Isa language, std::string_view name, std::string_view amd_target) {
    return open_for(language, name, amd_target, open_local_backend);
}

std::shared_ptr<Device> open_amd_device(std::string_view name, std::string_view target) {
    return open_device_for(Isa::amdgpu, name, target);
}

std::shared_ptr<Device> open_vulkan_device(std::string_view name) {
    return open_device_for(Isa::glsl, name);
}

DeviceSurvey survey_devices() {
    DeviceSurvey survey;
    const auto try_to = [&](const char* id, const auto& add) {
        const size_t before = survey.usable.size();
        try {
            add();
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::interrupted) {
                throw;
            }
            if (survey.usable.size() == before) {
                survey.absent.push_back({id, error.what()});
            }
        }
    };
    for (const char* kind : {"cuda", "hsa", "vulkan"}) {
        try_to(kind, [&] {
            for (int ordinal = 0;; ++ordinal) {
                survey.usable.push_back(open_gpu(DeviceName(fmt::format("{}:{}", kind, ordinal)))->info());
            }
        });
    }
    survey.usable.push_back(open_device("model")->info());
    try_to("model:gfx1036", [&] {
        amdgpu::require_decoder();
        for (const char* name : {"model:gfx1036", "model:gfx1100", "model:gfx1201"}) {
            survey.usable.push_back(open_device(name)->info());
        }
    });
    return survey;
}

}  // namespace assay
