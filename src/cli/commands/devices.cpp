#include <memory>

#include "cli/command.hpp"
#include "report/origin.hpp"
#include "support/files.hpp"

namespace assay::cli {

Command devices_command() {
    const auto format = std::make_shared<std::string>();
    return {
        .name = "devices",
        .summary = "List what is usable here, and why the rest is not",
        .examples = "  assay devices\n  assay devices --format json",
        .options = {format_option("How to print the list", *format)},
        .run =
            [format] {
                const DeviceSurvey survey = survey_devices();
                write_file("-", *format == "json" ? devices_as_json(survey) : devices_as_table(survey));
                return 0;
            },
    };
}

}  // namespace assay::cli
