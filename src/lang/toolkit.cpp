#include "lang/toolkit.hpp"

#include <filesystem>

#include "support/platform.hpp"
#include "support/worker_program.hpp"

namespace assay::cuda {

std::vector<std::string> package_folders() {
    std::error_code ignored;
    std::vector<std::string> folders;
    for (const std::string& program : {running_executable(), find_worker_program().value_or("")}) {
        const std::filesystem::path folder = std::filesystem::canonical(program, ignored).parent_path();
        if (!folder.empty()) {
            folders.push_back((folder.string().ends_with("/assay/bin") ? folder.parent_path().parent_path() : folder) /
                              "nvidia/cu13");
        }
    }
    return folders;
}

}  // namespace assay::cuda
