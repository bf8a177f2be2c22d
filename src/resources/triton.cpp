#include "resources/triton.hpp"

#include <filesystem>

#include "io/json_reader.hpp"
#include "support/files.hpp"

namespace assay::resources {

void add_tritons_launch(const std::string& path, std::vector<Kernel>& kernels) {
    constexpr size_t largest_bytes = size_t{1} << 20;
    constexpr uint64_t most_warps = 1024;
    const std::string metadata_path = std::filesystem::path(path).replace_extension(".json");
    const std::string start = start_of_file(metadata_path, largest_bytes);
    if (start.find("\"num_warps\"") == std::string::npos || start.find("\"shared\"") == std::string::npos) {
        return;
    }
    const Json json = read_json(metadata_path, largest_bytes);
    const JsonField metadata(json, metadata_path);
    const std::optional<JsonField> name = metadata.find("name");
    for (Kernel& kernel : kernels) {
        if (!name || name->text() == kernel.symbol) {
            // With warps of special roles, the module asks for more threads than num_warps says.
            kernel.launch = {
                kernel.required_threads.value_or(metadata["num_warps"].number(1, most_warps) * kernel.warp_size),
                metadata["shared"].number(0, UINT32_MAX)};
        }
    }
}

}  // namespace assay::resources
