#include "replay/module_file.hpp"

#include <algorithm>
#include <filesystem>

#include "isa/amdgpu/bundle.hpp"
#include "isa/amdgpu/code_object.hpp"
#include "isa/cuda/fatbin.hpp"
#include "isa/spirv/files.hpp"
#include "runtime/launch.hpp"
#include "support/fail.hpp"
#include "support/mapped_file.hpp"
#include "support/text.hpp"
#include "support/text_reader.hpp"

namespace assay::replay {
namespace {

constexpr size_t largest_module_bytes = size_t{256} << 20;

std::string processor_of(std::string_view code_object) {
    const std::string target = amdgpu::CodeObject(code_object).target();
    return target.substr(0, target.find(':'));
}

/// The processor's own code goes before its family's.
std::string share_of_bundle(std::string_view bytes, const DeviceInfo& device) {
    const amdgpu::Bundle bundle(bytes);
    std::vector<std::string> targets;
    std::string_view chosen;
    for (const amdgpu::Bundle::Entry& entry : bundle.entries()) {
        if (amdgpu::is_code_object(entry.bytes)) {
            const std::string& target = targets.emplace_back(processor_of(entry.bytes));
            chosen = target == device.target || (chosen.empty() && amdgpu::runs_on(target, device.target)) ? entry.bytes
                                                                                                           : chosen;
        }
    }
    if (chosen.empty()) {
        unsupported("the bundle has no code for {}, only for: {}", device.target,
                    printable(fmt::format("{}", fmt::join(targets, ", "))));
    }
    return std::string(chosen);
}

std::string share_of_fatbin(std::string_view bytes, const DeviceInfo& device, const std::string& kernel) {
    const unsigned architecture = cuda::architecture_of(device.target);
    for (const std::string& wanted : {kernel, std::string()}) {
        if (auto cubin = device.is_hardware ? cuda::cubin_in_fatbin(bytes, wanted, architecture) : std::nullopt) {
            return std::move(*cubin);
        }
        if (auto ptx = cuda::ptx_of_what_runs(bytes, wanted, architecture)) {
            return std::move(*ptx);
        }
    }
    unsupported("the fatbin has no {} for {}; build it with -arch={}", device.is_hardware ? "code" : "PTX",
                device.target, device.target);
}

}  // namespace

std::string read_module(const std::string& path, const DeviceInfo& device, const std::string& kernel) {
    std::string bytes = InputFile(path).read_rest(largest_module_bytes);
    return at_place([&] { return path; },
                    [&] {
                        if (cuda::is_fatbin(bytes)) {
                            return share_of_fatbin(bytes, device, kernel);
                        }
                        if (amdgpu::is_bundle(bytes)) {
                            return share_of_bundle(bytes, device);
                        }
                        return is_elf(bytes) || is_spirv(bytes) ? std::move(bytes) : text_of(std::move(bytes));
                    });
}

std::string amd_target_of(const std::string& path) {
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) {
        return "";
    }
    const MappedFile file(path);
    std::vector<std::string> targets;
    at_place([&] { return path; },
             [&] {
                 if (amdgpu::is_code_object(file.bytes())) {
                     targets.push_back(processor_of(file.bytes()));
                 } else if (amdgpu::is_bundle(file.bytes())) {
                     const amdgpu::Bundle bundle(file.bytes());
                     for (const amdgpu::Bundle::Entry& entry : bundle.entries()) {
                         if (amdgpu::is_code_object(entry.bytes)) {
                             targets.push_back(processor_of(entry.bytes));
                         }
                     }
                 }
             });
    for (const std::string& target : targets) {
        if (const amdgpu::Target* known = amdgpu::target_for_code(target)) {
            return std::string(known->name);
        }
    }
    return targets.empty() ? "" : targets.front();
}

}  // namespace assay::replay
