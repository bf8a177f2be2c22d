#include "cli/probe_arguments.hpp"

#include <charconv>
#include <cstdio>
#include <filesystem>

#include "cli/terminal.hpp"
#include "io/settings.hpp"
#include "isa/ptx/disassemble.hpp"
#include "isa/ptx/writer.hpp"
#include "runtime/launch.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"
#include "support/text_reader.hpp"

namespace assay::cli {
namespace {

/// "@p add.u32 d, a, b" is a guarded instruction, unless there is a file of that name.
bool names_a_file(const std::string& argument) {
    std::error_code ignored;
    return argument.starts_with('@') && (argument.find_first_of(",;\n") == std::string::npos ||
                                         std::filesystem::exists(argument.substr(1), ignored));
}

std::optional<std::vector<std::string>> split_names(const std::optional<std::string>& list) {
    if (!list) {
        return std::nullopt;
    }
    return comma_list(*list);
}

}  // namespace

Option device_option(std::string& device) {
    return {"-d,--device", "DEVICE", "cuda[:N] or model[:TARGET] (default: the first GPU, else the model)", &device};
}

Option timeout_option(std::string& timeout) {
    return {"--timeout", "SECONDS", "The longest that one launch may take (default 10)", &timeout};
}

Seconds parse_timeout(const std::string& text) {
    double seconds = 0;
    const auto result = std::from_chars(text.data(), text.data() + text.size(), seconds);
    if (result.ptr != text.data() + text.size() || !(seconds > 0)) {
        bad_input("--timeout takes a number of seconds above 0, not {}", in_quotes(text));
    }
    return Seconds(seconds);
}

std::vector<Option> ProbeArguments::options() {
    return {
        device_option(device),
        {"--isa", "ISA", "The snippet's language: ptx", &isa},
        {"--in", "NAMES",
         "The inputs in order, each NAME or NAME:TYPE (default: the registers read before they are written)", &inputs},
        {"--out", "NAMES", "The outputs, in order (default: those not read after their last write)", &outputs},
        {"--opt", "0..3", "The compiler's optimisation level (default 3)", &opt_level},
        {"--group-size", "N", "Row i runs on thread i of groups of N threads (default 128)", &group_size},
        timeout_option(timeout),
        {"--show-code", "", "Print the wrapper and the machine code to standard error", &show_code},
        {"-q,--quiet", "", "Print no origin or progress", &quiet},
    };
}

Snippet ProbeArguments::read_snippet(const std::string& name) const {
    if (isa == "sass" || isa == "amdgpu" || isa == "glsl" || isa == "spirv") {
        unsupported("this version does not run {}; write the snippet in PTX", isa);
    }
    if (!isa.empty() && isa != "ptx") {
        bad_input("there is no language called {}; choose --isa ptx", in_quotes(isa));
    }
    SnippetOptions reading{split_names(inputs), split_names(outputs), name};
    if (snippet != "-" && !names_a_file(snippet)) {
        return Snippet(snippet, reading);
    }
    const std::string path = reads_standard_input() ? "-" : snippet.substr(1);
    reading.name = reads_standard_input() ? name : path;
    return Snippet(read_text_file(path, Snippet::largest_bytes), reading);
}

ProbeOptions ProbeArguments::probe_options() const {
    return {.group_size = static_cast<uint32_t>(parse_count("--group-size", group_size, 1, largest_group)),
            .opt_level = static_cast<int>(parse_count("--opt", opt_level, 0, Module::highest_opt_level)),
            .timeout = parse_timeout(timeout)};
}

Probe ProbeArguments::make_probe(const std::shared_ptr<Device>& opened, const Snippet& parsed) const {
    if (show_code) {
        std::fputs(ptx::wrap_for_rows(parsed, opened->info()).code.c_str(), stderr);
    }
    Probe probe(opened, parsed, probe_options());
    if (show_code && probe.machine_code().empty()) {
        tell("note", "the model runs the PTX itself, so there is no machine code");
    } else if (show_code) {
        if (const std::optional<std::string> listing = ptx::disassemble(probe.machine_code())) {
            std::fputs(listing->c_str(), stderr);
        } else {
            tell("note", "to see the machine code, put nvdisasm on PATH (conda-forge has it as cuda-nvdisasm)");
        }
    }
    return probe;
}

std::string ProbeArguments::run_command_line(const Probe& probe) const {
    const ProbeOptions defaults;
    std::string line =
        fmt::format("assay run {} -d {}", shell_word(reads_standard_input() ? probe.snippet().text() : snippet),
                    probe.device()->info().id);
    if (probe.options().opt_level != defaults.opt_level) {
        line += fmt::format(" --opt {}", probe.options().opt_level);
    }
    if (probe.options().group_size != defaults.group_size) {
        line += fmt::format(" --group-size {}", probe.options().group_size);
    }
    line += inputs ? " --in " + shell_word(*inputs) : "";
    line += outputs ? " --out " + shell_word(*outputs) : "";
    return line;
}

}  // namespace assay::cli
