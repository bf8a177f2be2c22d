#include "lang/ptx/special_registers.hpp"

#include <fmt/format.h>

#include <map>
#include <vector>

#include "support/text.hpp"

namespace assay::ptx {
namespace {

using Registers = std::map<std::string, SpecialRegister, std::less<>>;

Registers make_registers() {
    Registers all;
    const auto add = [&](std::string_view names, SpecialRegister kind) {
        for (const std::string_view name : words(names)) {
            all.emplace(name, kind);
        }
    };
    const auto add_numbered = [&](std::string_view stem, unsigned count, std::string_view ending, unsigned bits) {
        for (unsigned number = 0; number < count; ++number) {
            all.emplace(fmt::format("{}{}{}", stem, number, ending), SpecialRegister{bits});
        }
    };
    add("%tid %ntid %ctaid %nctaid", {.is_vector = true, .may_be_read_narrower = true});
    add("%clusterid %nclusterid %cluster_ctaid %cluster_nctaid", {.is_vector = true});
    add("%laneid %warpid %nwarpid %smid %nsmid %cluster_ctarank %cluster_nctarank %lanemask_eq %lanemask_le "
        "%lanemask_lt %lanemask_ge %lanemask_gt %clock %clock_hi %globaltimer_lo %globaltimer_hi %total_smem_size "
        "%aggr_smem_size %dynamic_smem_size %reserved_smem_offset_begin %reserved_smem_offset_end "
        "%reserved_smem_offset_cap",
        {});
    add("%clock64 %globaltimer %current_graph_exec", {.bits = 64});
    add("%gridid", {.bits = 64, .may_be_read_narrower = true});
    add("%is_explicit_cluster", {.bits = 1});
    add_numbered("%envreg", 32, "", 32);
    add_numbered("%pm", 8, "", 32);
    add_numbered("%pm", 8, "_64", 64);
    add_numbered("%reserved_smem_offset_", 2, "", 32);
    return all;
}

const Registers& registers() {
    static const Registers all = make_registers();
    return all;
}

}  // namespace

std::optional<SpecialRegister> find_special_register(std::string_view name) {
    const auto found = name.starts_with('%') ? registers().find(name) : registers().end();
    return found == registers().end() ? std::nullopt : std::optional(found->second);
}

std::string closest_special_register(std::string_view name) {
    std::vector<std::string> names;
    for (const auto& [known, kind] : registers()) {
        names.push_back(known);
    }
    return closest(name, names);
}

}  // namespace assay::ptx
