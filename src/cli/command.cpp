#include "cli/command.hpp"

#include "support/text.hpp"

namespace assay::cli {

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
