#include "lang/cuda/platform.hpp"

#include <algorithm>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lang/cuda/fatbin.hpp"
#include "lang/cuda/release.hpp"
#include "lang/ptx/signature.hpp"
#include "lang/sass/cubin.hpp"
#include "runtime/launch.hpp"
#include "support/fail.hpp"

namespace assay::cuda {
namespace {

std::string share_of_fatbin(std::string_view bytes, const DeviceInfo& device, const std::string& kernel) {
    const unsigned architecture = architecture_of(device.target);
    for (const std::string& wanted : {kernel, std::string()}) {
        if (auto cubin = device.compiles() ? cubin_in_fatbin(bytes, wanted, architecture) : std::nullopt) {
            return std::move(*cubin);
        }
        if (auto ptx = ptx_of_what_runs(bytes, wanted, architecture)) {
            return std::move(*ptx);
        }
        if (auto cubin = cubin_in_fatbin(bytes, wanted, architecture)) {
            return std::move(*cubin);
        }
    }
    unsupported("the fatbin has no code for {0}; build it with -arch={0}", device.target);
}

/// Null for a plain launch.
Json json_of(const Grouping& grouping) {
    Json json;
    if (grouping.cluster) {
        json["cluster_size"] = grouping.cluster->x;
    }
    if (grouping.is_cooperative) {
        json["cooperative"] = true;
    }
    return json;
}

class Nvidia final : public Platform {
public:
    Nvidia() : Platform({"NVIDIA's code", "cuda", "-d cuda or -d model"}) {}

    [[nodiscard]] bool runs_on(const DeviceInfo& /*device*/) const override { return true; }
    [[nodiscard]] std::string model(std::string_view /*target*/) const override { return "model"; }

    [[nodiscard]] bool compile_alike(const DeviceInfo& a, const DeviceInfo& b) const override {
        return release_of(a.compiler) == release_of(b.compiler);
    }

    [[nodiscard]] std::vector<PlatformOption> options() const override {
        return {{"cluster-size", "N", "NVIDIA: so many neighbouring groups form a cluster, up to 16"},
                {"cooperative", "", "NVIDIA: all the rows run at once, in a cooperative launch"}};
    }

    void apply(ProbeOptions& options, const PlatformSetting& setting) const override {
        if (setting.name == "cooperative") {
            options.grouping.is_cooperative = setting.number(1) != 0;
        } else {
            options.grouping.cluster = Dim3{static_cast<uint32_t>(setting.number(largest_cluster))};
            validate_shape({.grid = {std::max(options.grouping.cluster->x, 1U)}, .grouping = options.grouping});
        }
    }

    [[nodiscard]] bool has_settings_in(const ProbeOptions& options) const override {
        return options.grouping != Grouping{};
    }

    [[nodiscard]] Json stored(const ProbeOptions& options) const override { return json_of(options.grouping); }

    void restore(ProbeOptions& options, const JsonField& kept) const override {
        if (const std::optional<JsonField> size = kept.find("cluster_size")) {
            options.grouping.cluster = Dim3{static_cast<uint32_t>(size->number(1, largest_cluster))};
        }
        options.grouping.is_cooperative = kept.find("cooperative") && kept["cooperative"].flag();
    }

    void describe_modes(const Receipt& receipt, Json& modes) const override {
        if (receipt.grouping != Grouping{}) {
            modes.update(json_of(receipt.grouping));
        }
    }

    void describe_modes(const Receipt& receipt, std::string& modes) const override {
        modes += receipt.grouping.cluster ? fmt::format(", clusters of {}", receipt.grouping.cluster->x) : "";
        modes += receipt.grouping.is_cooperative ? ", cooperative" : "";
    }

    [[nodiscard]] bool is_module(std::string_view /*code*/) const override { return true; }

    [[nodiscard]] std::vector<KernelSignature> signatures(const std::string& code) const override {
        std::vector<KernelSignature> found;
        if (is_elf(code)) {
            const sass::Cubin cubin(code);
            std::ranges::transform(cubin.kernels(), std::back_inserter(found), &sass::Cubin::Kernel::signature);
            return found;
        }
        for (const ptx::Function& function : ptx::parse_module(module_source(code)).functions) {
            if (function.is_kernel) {
                found.push_back(ptx::signature_of(function));
            }
        }
        return found;
    }

    [[nodiscard]] std::optional<std::string> share_of(std::string_view bytes, const DeviceInfo& device,
                                                      const std::string& kernel) const override {
        return is_fatbin(bytes) ? std::optional(share_of_fatbin(bytes, device, kernel)) : std::nullopt;
    }
};

}  // namespace

const Platform& platform() {
    static const Nvidia nvidia;
    return nvidia;
}

}  // namespace assay::cuda
