#include "resources/screen.hpp"

#include <algorithm>

#include "resources/kernel_json.hpp"
#include "resources/receipt.hpp"
#include "resources/rules.hpp"
#include "support/fail.hpp"
#include "support/sha256.hpp"

namespace assay::resources {
namespace {

constexpr const char* built_in = "built in";
constexpr std::string_view stage_suffix = "_pipeline_resources";

/// Calls `body` for each member of each object within `field`.
template <typename Body>
void for_each_member(const JsonField& field, const Body& body) {
    for (size_t index = 0; field.value().is_array() && index < field.size(); ++index) {
        for_each_member(field.item(index), body);
    }
    if (field.value().is_object()) {
        for (const auto& [key, value] : field.value().items()) {
            body(field, key);
            if (value.is_structured()) {
                for_each_member(field[key], body);
            }
        }
    }
}

void check_hashes(const JsonField& receipt, const std::vector<std::string>& required, std::vector<Verdict>& verdicts) {
    constexpr size_t hash_digits = 64;
    for (const std::string& key : required) {
        static_cast<void>(receipt[key]);
    }
    for_each_member(receipt, [&](const JsonField& object, const std::string& key) {
        if (key.ends_with("sha256")) {
            const JsonField field = object[key];
            const std::string& hash = field.text();
            const auto digits =
                std::ranges::count_if(hash, [](unsigned char letter) { return std::isxdigit(letter) != 0; });
            verdicts.push_back({field.path() + " is a SHA-256",
                                built_in,
                                hash.size() == hash_digits && digits == hash_digits,
                                {{"characters", hash.size()}, {"hex_digits", digits}, {"expected", hash_digits}}});
        }
    });
}

void check_kernels(const JsonField& receipt, std::vector<Verdict>& verdicts) {
    receipt.require_format(receipt_format_name, receipt_format_version);
    const JsonField kernels = receipt["kernels"];
    if (kernels.size() == 0) {
        kernels.fail("is empty, so there is nothing to screen");
    }
    for (size_t index = 0; index < kernels.size(); ++index) {
        const Kernel kernel = read_kernel(kernels.item(index));
        const Occupancy occupancy = require_occupancy(kernel);
        Json numbers = {{"threads", occupancy.threads},
                        {"max_threads", max_threads_of(kernel).value_or(0)},
                        {"shared_bytes", kernel.static_shared_bytes + occupancy.dynamic_shared_bytes},
                        {"blocks", occupancy.blocks}};
        for (const Resource resource : occupancy.limited_by) {
            numbers["limited_by"].push_back(name(resource));
        }
        verdicts.push_back({fmt::format("{} launches on {}", kernel.name, kernel.target), built_in,
                            occupancy.blocks != 0, std::move(numbers)});
    }
    check_hashes(receipt, {"binary_sha256"}, verdicts);
}

/// Returns the stage as the analysis has it.
Json check_stage(const std::string& name, const JsonField& stage, uint64_t memory_limit,
                 std::vector<Verdict>& verdicts) {
    const uint64_t threads = stage["threads_per_threadgroup"].number(0, INT64_MAX);
    const uint64_t thread_limit = stage["max_total_threads_per_threadgroup"].number(0, INT64_MAX);
    const uint64_t width = stage["thread_execution_width"].number(0, INT64_MAX);
    const uint64_t memory = stage["static_threadgroup_memory_bytes"].number(0, INT64_MAX) +
                            stage["dynamic_threadgroup_memory_bytes"].number(0, INT64_MAX);
    if (memory > INT64_MAX) {
        stage.fail("has static and dynamic memory whose sum overflows 63 bits");
    }
    verdicts.push_back({name + ": the threads fit the pipeline",
                        built_in,
                        threads != 0 && width != 0 && threads <= thread_limit,
                        {{"value", threads}, {"at_most", thread_limit}, {"thread_execution_width", width}}});
    verdicts.push_back({name + ": the threadgroup memory fits the device",
                        built_in,
                        memory <= memory_limit,
                        {{"value", memory}, {"at_most", memory_limit}}});

    Json result = stage.value();
    result["total_threadgroup_memory_bytes"] = memory;
    result["threadgroup_memory_limit_utilization_pct"] =
        json_of_number(100 * static_cast<double>(memory) / static_cast<double>(memory_limit));
    return result;
}

/// Returns the analysis's "compiled_resources".
Json check_stages(const JsonField& receipt, std::vector<Verdict>& verdicts) {
    std::vector<std::string> keys = receipt.keys();
    std::erase_if(keys, [](const std::string& key) { return !key.ends_with(stage_suffix); });
    if (keys.empty()) {
        receipt.fail("has no NAME_pipeline_resources, and is no receipt from inspect --receipt either");
    }
    const uint64_t memory_limit = receipt["device"]["max_threadgroup_memory_bytes"].number(1, INT64_MAX);
    Json stages = Json::object();
    for (const std::string& key : keys) {
        const std::string name = key.substr(0, key.size() - stage_suffix.size());
        stages[name] = check_stage(name, receipt[key], memory_limit, verdicts);
    }
    check_hashes(receipt, {"metal_source_sha256", "native_binary_sha256"}, verdicts);
    return stages;
}

Json json_of(const std::vector<Verdict>& verdicts) {
    Json json = {{"passed", std::ranges::all_of(verdicts, &Verdict::passed)},
                 {"promotion_eligible", false},
                 {"rules", Json::array()}};
    for (const Verdict& verdict : verdicts) {
        json["rules"].push_back({{"name", verdict.name},
                                 {"source", verdict.source},
                                 {"passed", verdict.passed},
                                 {"numbers", verdict.numbers}});
    }
    return json;
}

std::string renamed(const std::string& name) {
    constexpr std::string_view suffix = "-receipt";
    return name.ends_with(suffix) ? name.substr(0, name.size() - suffix.size()) + "-analysis" : name;
}

}  // namespace

Screening screen(const std::string& receipt_path, const std::optional<std::string>& rules_path) {
    Sha256 hash;
    Json json = read_json(receipt_path, largest_json_bytes, &hash);
    const JsonField receipt(json, receipt_path);
    for (const char* key : {"screening", "compiled_resources", "input"}) {
        if (const std::optional<JsonField> field = receipt.find(key)) {
            field->fail("is a section of the analysis, so a receipt may not have it");
        }
    }
    static_cast<void>(receipt["schema_version"].number(json_schema_version, json_schema_version));
    const std::string workload = renamed(receipt["workload"].text());

    Screening result;
    const bool is_ours = json.value("format", Json()) == receipt_format_name;
    Json stages;
    if (is_ours) {
        check_kernels(receipt, result.verdicts);
    } else {
        stages = check_stages(receipt, result.verdicts);
    }
    Json input = {{"path", receipt_path}, {"sha256", to_hex(hash.finish())}};
    if (rules_path) {
        const Rules rules = read_rules(*rules_path);
        std::ranges::move(apply(rules, receipt), std::back_inserter(result.verdicts));
        input["rules_sha256"] = rules.sha256;
    }

    // An ordered object copies its members when it grows.
    result.analysis = Json::object();
    result.analysis.get_ref<Json::object_t&>().reserve(json.size() + 3);
    for (auto&& [key, value] : json.items()) {
        if (is_ours || !key.ends_with(stage_suffix)) {
            result.analysis[key] = std::move(value);
        }
    }
    result.analysis["workload"] = workload;
    if (is_ours) {
        result.analysis["format"] = renamed(std::string(receipt_format_name));
    } else {
        result.analysis["compiled_resources"] = std::move(stages);
    }
    result.analysis["input"] = std::move(input);
    result.analysis["screening"] = json_of(result.verdicts);
    return result;
}

}  // namespace assay::resources
