#include "jobs/launch/triton_metadata.hpp"

#include <filesystem>

#include "io/json_reader.hpp"

namespace assay {

std::optional<TritonMetadata> triton_metadata_beside(const std::string& path) {
    constexpr size_t largest_bytes = size_t{16} << 20;
    constexpr uint32_t warp = 32;
    constexpr uint64_t most_scratch_bytes = uint64_t{1} << 24;
    const std::string beside = std::filesystem::path(path).replace_extension(".json");
    if (std::error_code ignored; !std::filesystem::exists(beside, ignored)) {
        return std::nullopt;
    }
    const Json json = read_json(beside, largest_bytes);
    if (!json.is_object() || !json.contains("num_warps")) {
        return std::nullopt;
    }
    const JsonField all(json, beside);
    const auto count = [](const JsonField& field) { return static_cast<uint32_t>(field.number(0, INT32_MAX)); };
    TritonMetadata metadata{beside, all["name"].text(), static_cast<uint32_t>(all["num_warps"].number(1, warp)) * warp,
                            count(all["shared"])};
    Dim3 cluster{all.find("num_ctas") ? count(all["num_ctas"]) : 1};
    if (const std::optional<JsonField> sides = all.find("cluster_dims"); sides && cluster.count() > 1) {
        cluster = {count(sides->item(0)), count(sides->item(1)), count(sides->item(2))};
    }
    if (cluster.count() > 1) {
        metadata.grouping.cluster = cluster;
    }
    metadata.grouping.is_cooperative = all.find("launch_cooperative_grid") && all["launch_cooperative_grid"].flag();
    for (const char* key : {"global_scratch_size", "profile_scratch_size"}) {
        if (const std::optional<JsonField> bytes = all.find(key)) {
            metadata.scratch_bytes.push_back(bytes->number(0, most_scratch_bytes));
        }
    }
    return metadata;
}

}  // namespace assay
