#pragma once

#include "assay/amd_options.hpp"
#include "io/json_reader.hpp"
#include "lang/amd_objects/target.hpp"

namespace assay::amdgpu {

struct ModeInfo {
    const char* key;  ///< With hyphens for underscores, it is a flag or a suite's setting.
    std::optional<unsigned> AmdModes::*member;
    unsigned highest;
    unsigned usual;
    const char* directive;
    const char* help;
    bool is_gone_from_gfx12 = false;

    [[nodiscard]] std::string flag() const;
    [[nodiscard]] unsigned in(const AmdModes& modes) const { return (modes.*member).value_or(usual); }
    [[nodiscard]] bool exists_on(const Target& target) const { return target.generation < 12 || !is_gone_from_gfx12; }
};

inline constexpr ModeInfo all_modes[] = {
    {"ieee", &AmdModes::ieee, 1, 1, "ieee_mode", "Signalling NaNs are quietened", true},
    {"dx10_clamp", &AmdModes::dx10_clamp, 1, 1, "dx10_clamp", "clamp takes a NaN to 0", true},
    {"denorm32", &AmdModes::denorm32, 3, 3, "float_denorm_mode_32",
     "f32 denormals: 0 flush, 1 flush results, 2 flush sources, 3 keep"},
    {"denorm16", &AmdModes::denorm16, 3, 3, "float_denorm_mode_16_64", "The same for f16 and f64"},
    {"round32", &AmdModes::round32, 3, 0, "float_round_mode_32",
     "f32 rounding: 0 nearest even, 1 up, 2 down, 3 toward zero"},
    {"round16", &AmdModes::round16, 3, 0, "float_round_mode_16_64", "The same for f16 and f64"},
    {"fp16_overflow", &AmdModes::fp16_overflow, 1, 0, "fp16_overflow",
     "An f16 overflow gives the largest finite value"},
};

/// Throws an Error for a mode or size that is out of range.
void validate(const AmdOptions& options);

/// The keys of the modes that were given and that the target lacks.
std::vector<std::string> ignored_modes(const AmdModes& modes, const Target& target);

/// "wave_size", "floating_point_modes", "lds_bytes", "memory" and "extra_bytes".
Json json_of(const AmdOptions& options);

/// Of that, with the "extra" bytes in hex.
AmdOptions read_options(const JsonField& field);

}  // namespace assay::amdgpu
