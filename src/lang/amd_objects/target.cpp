#include "lang/amd_objects/target.hpp"

#include <algorithm>

#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::amdgpu {
namespace {

constexpr Target targets[] = {
    {"gfx1030", 10, 0x36}, {"gfx1031", 10, 0x37}, {"gfx1032", 10, 0x38}, {"gfx1033", 10, 0x39},
    {"gfx1034", 10, 0x3e}, {"gfx1035", 10, 0x3d}, {"gfx1036", 10, 0x45}, {"gfx1100", 11, 0x41},
    {"gfx1101", 11, 0x46}, {"gfx1102", 11, 0x47}, {"gfx1103", 11, 0x44}, {"gfx1150", 11, 0x43},
    {"gfx1151", 11, 0x4a}, {"gfx1152", 11, 0x55}, {"gfx1200", 12, 0x48}, {"gfx1201", 12, 0x4e},
};

}  // namespace

const Target& target_named(std::string_view name) {
    const auto* found = std::ranges::find(targets, name, &Target::name);
    if (found == std::end(targets)) {
        unsupported(
            "assay runs AMD's code on gfx1030 to gfx1036, gfx1100 to gfx1152, gfx1200 and gfx1201, and not on {}; "
            "choose -d hsa, or a model such as -d model:{}",
            in_quotes(name), usual_target);
    }
    return *found;
}

bool runs_on(std::string_view built_for, std::string_view processor) {
    const std::pair<std::string_view, std::string_view> families[] = {
        {"gfx10-3-generic", "gfx103"}, {"gfx11-generic", "gfx11"}, {"gfx12-generic", "gfx120"}};
    return built_for == processor || std::ranges::any_of(families, [&](const auto& family) {
               return built_for == family.first && processor.starts_with(family.second);
           });
}

const Target* target_for_code(std::string_view built_for) {
    const auto* found =
        std::ranges::find_if(targets, [&](const Target& target) { return runs_on(built_for, target.name); });
    return found == std::end(targets) ? nullptr : found;
}

const Target* target_with_machine(unsigned elf_machine) {
    const auto* found = std::ranges::find(targets, elf_machine, &Target::elf_machine);
    return found == std::end(targets) ? nullptr : found;
}

}  // namespace assay::amdgpu
