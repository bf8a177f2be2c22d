#include "resources/receipt.hpp"

#include <filesystem>

#include "resources/kernel_json.hpp"
#include "support/fail.hpp"

namespace assay::resources {

void write_receipt(OutputFile& output, const Inspection& inspection, const std::string& source_sha256) {
    if (inspection.files.size() != 1) {
        bad_input("a receipt is of one binary, and here are {}; give one file or one capture", inspection.files.size());
    }
    const Inspection::File& file = inspection.files.front();
    Json head = {{"schema_version", json_schema_version},
                 {"format", receipt_format_name},
                 {"version", receipt_format_version},
                 {"assay_version", ASSAY_VERSION},
                 {"workload", std::filesystem::path(file.path).stem().string() + "-resource-receipt"},
                 {"binary_sha256", file.sha256}};
    if (!source_sha256.empty() || !file.source_sha256.empty()) {
        head["source_sha256"] = source_sha256.empty() ? file.source_sha256 : source_sha256;
    }
    write_json_list(output, head, "kernels", inspection.kernels.size(),
                    [&](size_t index) { return json_of(inspection.kernels[index], true); });
}

}  // namespace assay::resources
