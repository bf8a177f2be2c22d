#include "lang/modules.hpp"

#include <algorithm>

#include "runtime/launch.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/text_reader.hpp"

namespace assay {

const Platform& platform_of_module(std::string_view code) {
    return **std::ranges::find_if(all_platforms(), [&](const Platform* platform) { return platform->is_module(code); });
}

std::vector<KernelSignature> read_signatures(const std::string& code) {
    return platform_of_module(code).signatures(code);
}

std::string read_module(const std::string& path, const DeviceInfo& device, const std::string& kernel) {
    constexpr size_t largest_bytes = size_t{256} << 20;
    std::string bytes = InputFile(path).read_rest(largest_bytes);
    return at_place([&] { return path; },
                    [&] {
                        for (const Platform* platform : all_platforms()) {
                            if (std::optional<std::string> share = platform->share_of(bytes, device, kernel)) {
                                return std::move(*share);
                            }
                        }
                        return is_elf(bytes) || is_spirv(bytes) ? std::move(bytes) : text_of(std::move(bytes));
                    });
}

std::optional<std::string> read_drivers_module(const std::string& path) {
    for (const Platform* platform : all_platforms()) {
        if (std::optional<std::string> code = platform->read_drivers_module(path)) {
            return code;
        }
    }
    return std::nullopt;
}

ModuleHome home_of_module(const std::string& path) {
    for (const Platform* platform : all_platforms()) {
        if (std::optional<std::string> target = platform->target_of_file(path)) {
            return {*platform, std::move(*target)};
        }
    }
    return {usual_platform()};
}

}  // namespace assay
