#include "cli/command.hpp"

#include "support/text.hpp"

namespace assay::cli {

Option force_option(bool& force) {
    return {"--force", "", "Replace a file even if it is of another kind than the output", &force};
}

std::string choose_format(const std::string& asked, const std::string& path, const std::vector<std::string>& known) {
    if (!asked.empty()) {
        return asked;
    }
    for (const std::string& format : known) {
        if (lower_case(path).ends_with("." + format)) {
            return format;
        }
    }
    return "table";
}

}  // namespace assay::cli
