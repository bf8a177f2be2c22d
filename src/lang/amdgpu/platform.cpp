#include <algorithm>
#include <filesystem>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lang/amd_objects/bundle.hpp"
#include "lang/amd_objects/code_object.hpp"
#include "lang/amdgpu/language.hpp"
#include "lang/amdgpu/modes.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/mapped_file.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace assay::amdgpu {
namespace {

std::string processor_of(std::string_view code_object) {
    const std::string target = CodeObject(code_object).target();
    return target.substr(0, target.find(':'));
}

/// The processor's own code goes before its family's.
std::string share_of_bundle(std::string_view bytes, const DeviceInfo& device) {
    const Bundle bundle(bytes);
    std::vector<std::string> targets;
    std::string_view chosen;
    for (const Bundle::Entry& entry : bundle.entries()) {
        if (is_code_object(entry.bytes)) {
            const std::string& target = targets.emplace_back(processor_of(entry.bytes));
            chosen =
                target == device.target || (chosen.empty() && runs_on(target, device.target)) ? entry.bytes : chosen;
        }
    }
    if (chosen.empty()) {
        unsupported("the bundle has no code for {}, only for: {}", device.target,
                    printable(fmt::format("{}", fmt::join(targets, ", "))));
    }
    return std::string(chosen);
}

std::vector<std::string> targets_in(std::string_view bytes) {
    std::vector<std::string> found;
    if (is_code_object(bytes)) {
        found.push_back(processor_of(bytes));
    } else if (is_bundle(bytes)) {
        const Bundle bundle(bytes);
        for (const Bundle::Entry& entry : bundle.entries()) {
            if (is_code_object(entry.bytes)) {
                found.push_back(processor_of(entry.bytes));
            }
        }
    }
    return found;
}

class Amd final : public Platform {
public:
    Amd() : Platform({"AMD's code", "hsa", "-d hsa, or a model such as -d model:gfx1036"}) {}

    [[nodiscard]] bool runs_on(const DeviceInfo& device) const override { return is_amd(device.target); }
    [[nodiscard]] std::string model(std::string_view target) const override {
        return fmt::format("model:{}", is_amd(target) ? target : usual_target);
    }

    [[nodiscard]] std::vector<PlatformOption> options() const override {
        std::vector<PlatformOption> list;
        for (const ModeInfo& mode : all_modes) {
            list.push_back({mode.flag(), fmt::format("0..{}", mode.highest),
                            fmt::format("AMD: {} (default {})", mode.help, mode.usual)});
        }
        list.insert(list.end(), {{"wave64", "", "AMD: waves of 64 lanes, not 32"},
                                 {"lds", "BYTES", "AMD: the LDS of a group, up to 65536 (default 4096)"},
                                 {"coarse", "", "AMD: keep the rows in the device's memory, as float atomics need"},
                                 {"extra", "FILE", "AMD: bytes to put after each group's rows"}});
        return list;
    }

    void apply(ProbeOptions& options, const PlatformSetting& setting) const override {
        const auto& [name, value, origin, number] = setting;
        if (const auto* mode = std::ranges::find(all_modes, name, &ModeInfo::flag); mode != std::end(all_modes)) {
            options.amd.modes.*mode->member = number(mode->highest);
        } else if (name == "wave64" || name == "coarse") {
            (name == "wave64" ? options.amd.wave64 : options.amd.coarse) = number(1) != 0;
        } else if (name == "lds") {
            options.amd.lds_bytes = number(AmdOptions::most_lds_bytes);
        } else if (origin == PlatformSetting::Origin::flag) {
            options.amd.extra = InputFile(std::string(value)).read_rest(AmdOptions::most_extra_bytes);
        } else {
            const Json digits = value;
            options.amd.extra = JsonField(digits, "extra").bytes();
        }
    }

    [[nodiscard]] bool has_settings_in(const ProbeOptions& options) const override {
        return options.amd != AmdOptions{};
    }

    void set_shared_bytes(ProbeOptions& /*options*/, uint32_t /*bytes*/) const override {
        bad_input("--shared is for NVIDIA's code; give AMD's its LDS with --lds");
    }

    [[nodiscard]] Json stored(const ProbeOptions& options) const override {
        Json json = json_of(options.amd);
        json["extra"] = to_hex(options.amd.extra);
        return json;
    }

    void restore(ProbeOptions& options, const JsonField& kept) const override { options.amd = read_options(kept); }

    void add_to(Receipt& receipt, const Probe& probe) const override { receipt.amd = probe.options().amd; }

    void describe_modes(const Receipt& receipt, Json& modes) const override {
        if (receipt.amd) {
            modes.erase("opt");
            modes.update(json_of(*receipt.amd));
            modes["extra_sha256"] = sha256_hex(receipt.amd->extra);
            modes["ignored"] = ignored_modes(receipt.amd->modes, target_named(receipt.device.target));
        }
    }

    void describe_modes(const Receipt& receipt, std::string& modes) const override {
        if (!receipt.amd) {
            return;
        }
        modes = fmt::format("wave{}", receipt.amd->wave_size());
        for (const ModeInfo& mode : all_modes) {
            if (mode.exists_on(target_named(receipt.device.target))) {
                modes += fmt::format(", {} {}", mode.flag(), mode.in(receipt.amd->modes));
            }
        }
    }

    [[nodiscard]] bool is_module(std::string_view code) const override { return is_code_object(code); }

    [[nodiscard]] std::vector<KernelSignature> signatures(const std::string& code) const override {
        std::vector<KernelSignature> found;
        const CodeObject object(code);
        std::ranges::transform(object.kernels(), std::back_inserter(found), &CodeKernel::signature);
        return found;
    }

    [[nodiscard]] std::optional<std::string> share_of(std::string_view bytes, const DeviceInfo& device,
                                                      const std::string& /*kernel*/) const override {
        return is_bundle(bytes) ? std::optional(share_of_bundle(bytes, device)) : std::nullopt;
    }

    [[nodiscard]] std::optional<std::string> target_of_file(const std::string& path) const override {
        if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) {
            return std::nullopt;
        }
        const MappedFile file(path);
        const std::vector<std::string> found = at_place([&] { return path; }, [&] { return targets_in(file.bytes()); });
        for (const std::string& target : found) {
            if (const Target* known = target_for_code(target)) {
                return std::string(known->name);
            }
        }
        return found.empty() ? std::nullopt : std::optional(found.front());
    }
};

}  // namespace

const Platform& platform() {
    static const Amd amd;
    return amd;
}

}  // namespace assay::amdgpu
