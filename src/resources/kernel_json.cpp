#include "resources/kernel_json.hpp"

#include <cmath>

namespace assay::resources {
namespace {

template <typename Member>
using Keys = std::initializer_list<std::pair<const char*, Member>>;

constexpr Keys<std::string Kernel::*> texts = {
    {"name", &Kernel::name}, {"target", &Kernel::target}, {"file", &Kernel::file}};

constexpr Keys<uint64_t Kernel::*> number_keys = {{"registers", &Kernel::registers},
                                                  {"static_shared_bytes", &Kernel::static_shared_bytes},
                                                  {"stack_bytes", &Kernel::stack_bytes}};

/// Written only when true.
constexpr Keys<bool Kernel::*> flags = {{"dynamic_stack", &Kernel::has_dynamic_stack},
                                        {"wgp_mode", &Kernel::in_wgp_mode}};

constexpr Keys<Amount Kernel::*> amounts = {{"spills", &Kernel::spills},
                                            {"spill_store_bytes", &Kernel::spill_store_bytes},
                                            {"spill_load_bytes", &Kernel::spill_load_bytes},
                                            {"barriers", &Kernel::barriers},
                                            {"virtual_resources", &Kernel::virtual_resources},
                                            {"allocated_registers", &Kernel::allocated_registers},
                                            {"accumulator_registers", &Kernel::accumulator_registers},
                                            {"scalar_registers", &Kernel::scalar_registers},
                                            {"vector_spills", &Kernel::vector_spills},
                                            {"scalar_spills", &Kernel::scalar_spills}};

constexpr Keys<Amount Kernel::*> thread_counts = {{"thread_bound", &Kernel::thread_bound},
                                                  {"required_threads", &Kernel::required_threads}};

void add_amount(Json& object, const char* key, Amount amount) {
    if (amount) {
        object[key] = *amount;
    }
}

Amount read_amount(const JsonField& entry, const char* key, uint64_t lowest) {
    const std::optional<JsonField> field = entry.find(key);
    return field ? Amount(field->number(lowest, UINT32_MAX)) : std::nullopt;
}

Json json_of(const Occupancy& occupancy) {
    Json json = {{"threads", occupancy.threads},
                 {"dynamic_shared_bytes", occupancy.dynamic_shared_bytes},
                 {"launchable", occupancy.blocks != 0},
                 {"needs_opt_in", occupancy.needs_opt_in},
                 {"unit", occupancy.unit},
                 {"blocks", occupancy.blocks},
                 {"warps", occupancy.warps},
                 {"percent", json_of_number(occupancy.percent)},
                 {"limited_by", Json::array()}};
    for (const Resource resource : occupancy.limited_by) {
        json["limited_by"].push_back(name(resource));
    }
    if (occupancy.next_step) {
        Json& step = json["next_step"] = {{"blocks", occupancy.next_step->blocks},
                                          {"percent", json_of_number(occupancy.next_step->percent)}};
        for (const Occupancy::Cut& cut : occupancy.next_step->cuts) {
            step["at_most"][std::string(name(cut.resource))] = cut.to;
        }
    }
    return json;
}

}  // namespace

Json stored_json_of(const Kernel& kernel) {
    constexpr size_t most_keys = 32;
    Json json = Json::object();
    json.get_ref<Json::object_t&>().reserve(most_keys);  // Growing would copy the members.
    for (const auto& [key, member] : texts) {
        json[key] = kernel.*member;
    }
    for (const auto& [key, member] : number_keys) {
        json[key] = kernel.*member;
    }
    for (const auto& [key, member] : flags) {
        if (kernel.*member) {
            json[key] = true;
        }
    }
    for (const auto& keys : {amounts, thread_counts}) {
        for (const auto& [key, member] : keys) {
            add_amount(json, key, kernel.*member);
        }
    }
    json["warp_size"] = kernel.warp_size;
    add_amount(json, "threads", kernel.launch.threads);
    add_amount(json, "dynamic_shared_bytes", kernel.launch.dynamic_shared_bytes);
    return json;
}

Json json_of(const Kernel& kernel, bool with_occupancy) {
    Json json = stored_json_of(kernel);
    json["symbol"] = kernel.symbol;
    add_amount(json, "max_threads", max_threads_of(kernel));
    add_amount(json, "waves_per_simd", waves_per_simd_of(kernel));
    if (const std::optional<Occupancy> occupancy = with_occupancy ? occupancy_of(kernel) : std::nullopt) {
        json["occupancy"] = json_of(*occupancy);
    }
    json["parameter_bytes"] = kernel.parameter_bytes;
    Json& parameters = json["parameters"] = Json::array();
    for (const Parameter& parameter : kernel.parameters) {
        Json& item = parameters.emplace_back();
        item["offset"] = parameter.offset;
        item["bytes"] = parameter.bytes;
    }
    return json;
}

Kernel read_kernel(const JsonField& entry) {
    Kernel kernel;
    for (const auto& [key, member] : texts) {
        kernel.*member = entry[key].text();
    }
    for (const auto& [key, member] : number_keys) {
        kernel.*member = entry[key].number(0, UINT32_MAX);
    }
    for (const auto& [key, member] : flags) {
        const std::optional<JsonField> field = entry.find(key);
        kernel.*member = field && field->flag();
    }
    for (const auto& [key, member] : amounts) {
        kernel.*member = read_amount(entry, key, 0);
    }
    for (const auto& [key, member] : thread_counts) {
        kernel.*member = read_amount(entry, key, 1);
    }
    kernel.warp_size = read_warp_size(entry["warp_size"]);
    kernel.launch = {read_amount(entry, "threads", 1), read_amount(entry, "dynamic_shared_bytes", 0)};
    return kernel;
}

uint64_t read_warp_size(const JsonField& field) {
    if (field.value() != 32 && field.value() != 64) {
        field.fail("must be 32 or 64");
    }
    return field.number();
}

Json json_of_number(double number) {
    constexpr double largest_whole = 1e15;
    return number == std::floor(number) && number < largest_whole ? Json(static_cast<uint64_t>(number)) : Json(number);
}

}  // namespace assay::resources
