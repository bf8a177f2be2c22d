#include "lang/amdgpu/modes.hpp"

#include <algorithm>

#include "support/fail.hpp"

namespace assay::amdgpu {

std::string ModeInfo::flag() const {
    std::string name = key;
    std::ranges::replace(name, '_', '-');
    return name;
}

void validate(const AmdOptions& options) {
    for (const ModeInfo& mode : all_modes) {
        if (mode.in(options.modes) > mode.highest) {
            bad_input("the mode {} is {}; choose 0 to {}", mode.key, mode.in(options.modes), mode.highest);
        }
    }
    if (options.lds_bytes > AmdOptions::most_lds_bytes || options.extra.size() > AmdOptions::most_extra_bytes) {
        bad_input("a group may have up to {} bytes of LDS, and {} MiB of extra bytes", AmdOptions::most_lds_bytes,
                  AmdOptions::most_extra_bytes >> 20);
    }
}

std::vector<std::string> ignored_modes(const AmdModes& modes, const Target& target) {
    std::vector<std::string> keys;
    for (const ModeInfo& mode : all_modes) {
        if (modes.*mode.member && !mode.exists_on(target)) {
            keys.emplace_back(mode.key);
        }
    }
    return keys;
}

Json json_of(const AmdOptions& options) {
    Json modes;
    for (const ModeInfo& mode : all_modes) {
        modes[mode.key] = mode.in(options.modes);
    }
    return {{"wave_size", options.wave_size()},
            {"floating_point_modes", std::move(modes)},
            {"lds_bytes", options.lds_bytes},
            {"memory", options.coarse ? "coarse" : "fine"},
            {"extra_bytes", options.extra.size()}};
}

AmdOptions read_options(const JsonField& field) {
    AmdOptions options{.wave64 = field["wave_size"].number(32, 64) == 64,
                       .lds_bytes = static_cast<uint32_t>(field["lds_bytes"].number(0, AmdOptions::most_lds_bytes)),
                       .coarse = field["memory"].text() == "coarse",
                       .extra = field["extra"].bytes()};
    for (const ModeInfo& mode : all_modes) {
        options.modes.*mode.member = field["floating_point_modes"][mode.key].number(0, mode.highest);
    }
    return options;
}

}  // namespace assay::amdgpu
