#include <memory>
#include <optional>
#include <string>

#include "cli/command.hpp"
#include "compat/oracle/oracle.hpp"
#include "frontend/snippet_options.hpp"
#include "report/origin.hpp"

namespace assay::cli {
namespace {

struct OracleCommand {
    compat::OracleRequest request;
    std::string format;
    bool quiet = false;

    int run() {
        request.json |= format == "json";
        if (const std::optional<Receipt> receipt = run_oracle(request)) {
            warn(receipt->warnings);
            if (!quiet) {
                tell("origin", describe(*receipt));
            }
        }
        return 0;
    }
};

}  // namespace

Command oracle_command() {
    const auto arguments = std::make_shared<OracleCommand>();
    compat::OracleRequest& request = arguments->request;
    Options body = {{"BODY", "BODY", "A file of assembly", &request.body, {}, true},
                    {"ROWS", "ROWS", "A file with four u32 on each line", &request.rows, {}, true}};
    for (const auto& [option, is_required] : compat::oracle_options()) {
        body.emplace_back(platform_option(option, request.settings)).required = is_required;
    }
    const Options rest = {
        count_option("--outs", "N", "How many results to print, 1 to 16 (default 16)", request.outs, 1, 16),
        {"--json", "", "Print a report, which compare takes", &request.json},
        {"--format", "", "json is the same as --json", &arguments->format, {"hex", "json"}},
        {"--validate-only", "", "Check the options and rows, with no assembler or device", &request.validate_only},
        device_option(request.device),
        timeout_option(request.timeout),
        {"-q,--quiet", "", "Print no origin", &arguments->quiet}};
    return {
        .name = "oracle",
        .summary = "Run a body of AMD's assembly on rows of four words, as AnyPS5's RDNA oracle does",
        .examples = R"(  assay oracle body.s rows.txt --outs 1 --ieee 0 --dx10-clamp 1 --denorm32 0 --denorm16 3 \
      --round32 0 --round16 0 --fp16-overflow 0
  The row is in v4 to v7, and the results are v10 to v25. Keep v0 to v2 and s4 to s7.)",
        .options = body + rest,
        .run = [arguments] { return arguments->run(); },
    };
}

}  // namespace assay::cli
