#include <cstdlib>

#include "cli/probe_arguments.hpp"
#include "cli/terminal.hpp"
#include "io/settings.hpp"
#include "isa/amdgpu/snippet.hpp"
#include "probe/run_rows.hpp"
#include "report/oracle_report.hpp"
#include "report/origin.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "support/text_reader.hpp"

namespace assay::cli {
namespace {

struct OracleArguments {
    std::string body;
    std::string rows;
    AmdArguments amd;
    std::string outs = "16";
    bool json = false;
    std::string format;
    bool validate_only = false;
    std::string device;
    std::string timeout = "10";
    bool quiet = false;
};

std::vector<std::string> registers(unsigned first, unsigned count) {
    std::vector<std::string> names;
    for (unsigned number = first; number < first + count; ++number) {
        names.push_back(fmt::format("v{}:u32", number));
    }
    return names;
}

std::shared_ptr<Device> open_oracle_device(const std::string& name) {
    if (const std::string runtime = environment_variable("HW_ORACLE_RUNTIME"); !runtime.empty() && runtime != "hsa") {
        unsupported("HW_ORACLE_RUNTIME is {}, and assay has only hsa; unset it", in_quotes(runtime));
    }
    if (const std::string cache = environment_variable("HW_ORACLE_CACHE"); !cache.empty()) {
        ::setenv("ASSAY_CACHE", cache.c_str(), 0);
    }
    const std::string target = environment_variable("HW_ORACLE_TARGET");
    std::shared_ptr<Device> device = open_amd_device(name, target.empty() ? amdgpu::usual_target : target);
    if (!target.empty() && target != device->info().target) {
        unsupported("HW_ORACLE_TARGET is {}, and {} is a {}; unset it, or choose another device", in_quotes(target),
                    device->info().id, device->info().target);
    }
    return device;
}

void require_rows(uint64_t count, const std::string& path) {
    if (count == 0) {
        bad_input("{} has no rows; write four numbers on each line", path);
    }
}

int validate(const OracleArguments& arguments, const Snippet& snippet, const ProbeOptions& options, RowSource& source) {
    const ChunkPlan plan{.columns = snippet.inputs(),
                         .bytes_per_row = row_bytes(snippet.inputs()),
                         .chunk_bytes = bus_chunk_bytes,
                         .work = [](const Chunk&) {}};
    const uint64_t rows = for_each_chunk(source, plan).rows;
    require_rows(rows, arguments.rows);
    const uint64_t padded_rows = round_up(rows, options.amd.wave_size());
    const uint64_t dispatches = divide_up(rows, options.group_size);
    write_file("-", arguments.json ? oracle_validation_as_json(options.amd, rows, padded_rows, dispatches)
                                   : fmt::format("valid: {}, {} with padding, in {}\n", counted(rows, "row"),
                                                 with_commas(padded_rows), counted(dispatches, "group")));
    return 0;
}

int run(OracleArguments& arguments) {
    arguments.json |= arguments.format == "json";
    ProbeOptions options{.group_size = arguments.amd.wave64 ? 512U : 1024U,
                         .timeout = parse_timeout(arguments.timeout),
                         .amd = arguments.amd.parsed()};
    options.amd.shortens_last_group = true;
    const auto outs = static_cast<unsigned>(parse_count("--outs", arguments.outs, 1, amdgpu::result_words));

    const std::string body = read_text_file(arguments.body, Snippet::largest_bytes - 2) + '\n';
    // With a second line, no semicolon is taken for a separator.
    const Snippet snippet(body + ';', {registers(amdgpu::first_row_register, amdgpu::row_words),
                                       registers(amdgpu::first_result_register, outs), arguments.body, Isa::amdgpu});
    const std::unique_ptr<RowSource> source = rows_in_file(arguments.rows, snippet.inputs(), false);
    if (arguments.validate_only) {
        return validate(arguments, snippet, options, *source);
    }

    const Probe probe(open_oracle_device(arguments.device), snippet, options);
    OutputFile file("-");
    const std::unique_ptr<RowWriter> writer = arguments.json
                                                  ? make_oracle_writer(file, probe, body)
                                                  : make_row_writer("hex", file, {snippet.inputs(), snippet.outputs()});
    uint64_t rows = 0;
    const Receipt receipt = run_rows(probe, *source,
                                     [&](const Rows& inputs, const Rows& outputs) {
                                         rows += inputs.size();
                                         writer->write(inputs, outputs);
                                     },
                                     {});
    require_rows(rows, arguments.rows);
    writer->finish(receipt);
    warn(receipt.warnings);
    if (!arguments.quiet) {
        tell("origin", describe(receipt));
    }
    return 0;
}

}  // namespace

Command oracle_command() {
    const auto arguments = std::make_shared<OracleArguments>();
    Command command{
        .name = "oracle",
        .summary = "Run a body of AMD's assembly on rows of four words, as AnyPS5's RDNA oracle does",
        .examples = R"(  assay oracle body.s rows.txt --outs 1 --ieee 0 --dx10-clamp 1 --denorm32 0 --denorm16 3 \
      --round32 0 --round16 0 --fp16-overflow 0
  The row is in v4 to v7, and the results are v10 to v25. Keep v0 to v2 and s4 to s7.)",
        .options = {{"BODY", "BODY", "A file of assembly", &arguments->body, {}, true},
                    {"ROWS", "ROWS", "A file with four u32 on each line", &arguments->rows, {}, true}},
        .run = [arguments] { return run(*arguments); },
    };
    command.add(arguments->amd.options(true));
    command.add(
        {{"--outs", "N", "How many results to print, 1 to 16 (default 16)", &arguments->outs},
         {"--json", "", "Print a report, which compare takes", &arguments->json},
         {"--format", "", "json is the same as --json", &arguments->format, {"hex", "json"}},
         {"--validate-only", "", "Check the options and rows, with no assembler or device", &arguments->validate_only},
         device_option(arguments->device),
         timeout_option(arguments->timeout),
         {"-q,--quiet", "", "Print no origin", &arguments->quiet}});
    return command;
}

}  // namespace assay::cli
