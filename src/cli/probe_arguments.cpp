#include "cli/probe_arguments.hpp"

#include <cstdio>
#include <filesystem>

#include "cli/terminal.hpp"
#include "io/settings.hpp"
#include "isa/amdgpu/rows_kernel.hpp"
#include "isa/ptx/writer.hpp"
#include "isa/sass/disassemble.hpp"
#include "isa/sass/word_text.hpp"
#include "isa/spirv/controls.hpp"
#include "isa/spirv/files.hpp"
#include "isa/spirv/snippet.hpp"
#include "report/shader_report.hpp"
#include "runtime/launch.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"
#include "support/text_reader.hpp"

namespace assay::cli {
namespace {

constexpr uint32_t usual_sass_shared_bytes = 256;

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

std::optional<Isa> chosen_isa(const std::string& name) {
    return name.empty() ? std::nullopt : std::optional(parse_isa(name));
}

/// As text.
std::string read_machine_code(const std::string& path, const std::string& name, Isa language) {
    const std::string bytes = InputFile(path).read_rest(sass::most_words * sass::Word::bytes);
    if (is_elf(bytes)) {
        bad_input(
            "{} is a whole module, and -b takes bare instructions; paste those from 'nvdisasm -hex' or llvm-objdump",
            name);
    }
    return language == Isa::amdgpu ? amdgpu::format_words(bytes, name)
                                   : sass::format_words(sass::words_of_bytes(bytes, name));
}

}  // namespace

void show_machine_code(const std::string& cubin) {
    if (!is_elf(cubin)) {
        return tell("note", "this device runs the PTX itself, so there is no machine code");
    }
    std::string why_bare = "to see mnemonics, put nvdisasm on PATH (conda-forge has it as cuda-nvdisasm)";
    try {
        if (const std::optional<std::string> listing = sass::disassemble(cubin)) {
            std::fputs(listing->c_str(), stderr);
            return;
        }
    } catch (const Error& error) {
        why_bare = error.what();
    }
    std::fputs(sass::list_words(cubin).c_str(), stderr);
    tell("note", why_bare);
}

std::vector<Option> ProbeArguments::options() {
    std::vector<Option> list = {
        device_option(device),
        {"--isa", "ISA", "The snippet's language: ptx, sass, amdgpu, glsl or spirv (default: inferred)", &isa},
        {"-b,--binary", "", "SNIPPET names a file of machine code: SASS, or with --isa amdgpu AMD's", &is_binary},
        {"--vary", "LO:HI[@WORD]", "Run each value of these bits of a SASS word", &vary},
        {"--shared", "BYTES", "Dynamic shared memory for each group (default 0, and 256 for SASS)", &shared_bytes},
        {"--in", "NAMES",
         "The inputs in order, each NAME or NAME:TYPE (default: the registers read before they are written)", &inputs},
        {"--out", "NAMES", "The outputs, in order (default: those not read after their last write)", &outputs},
        {"--opt", "0..3", "The compiler's optimisation level (default 3)", &opt_level},
        {"--group-size", "N", "Row i runs on thread i of groups of N threads (default 128)", &group_size},
        timeout_option(timeout),
        {"--show-code", "", "Print the wrapper and the machine code to standard error", &show_code},
        {"-q,--quiet", "", "Print no origin or progress", &quiet},
    };
    std::ranges::move(amd.options(), std::back_inserter(list));
    std::ranges::move(shader.options(), std::back_inserter(list));
    return list;
}

SnippetText ProbeArguments::read_text(const std::string& name) const {
    const std::optional<Isa> chosen = chosen_isa(isa);
    const bool is_file = is_binary || reads_standard_input() || names_a_file(snippet);
    const std::string path = snippet.substr(snippet.starts_with('@') ? 1 : 0);
    SnippetText result{snippet, is_file && !reads_standard_input() ? path : name};
    if (std::optional<std::string> module = is_file ? spirv::read_shader(path) : std::nullopt) {
        result.text = std::move(*module);
        result.isa = chosen.value_or(infer_isa(result.text));
        return result;
    }
    if (is_binary) {
        if (chosen && spirv::is_for_vulkan(*chosen)) {
            bad_input("{} is not SPIR-V: it does not start with the magic number", path);
        }
        if (chosen == Isa::ptx) {
            bad_input("-b reads machine code, which is not PTX; drop one of -b and --isa");
        }
        result.text = read_machine_code(path, result.name, chosen.value_or(Isa::sass));
    } else if (is_file) {
        result.text = read_text_file(path, Snippet::largest_bytes);
    }
    result.isa = chosen.value_or(is_binary ? Isa::sass : infer_isa(plain_punctuation(result.text)));
    return result;
}

SnippetOptions ProbeArguments::snippet_options(const SnippetText& text) const {
    return {split_names(inputs), split_names(outputs), text.name, text.isa};
}

ProbeOptions ProbeArguments::probe_options(Isa language) const {
    ProbeOptions options{.opt_level = static_cast<int>(parse_count("--opt", opt_level, 0, Module::highest_opt_level)),
                         .timeout = parse_timeout(timeout),
                         .shared_bytes = language == Isa::sass ? usual_sass_shared_bytes : 0};
    if (group_size) {
        options.group_size = parse_count("--group-size", *group_size, 1, largest_group);
    }
    if (language == Isa::amdgpu) {
        if (shared_bytes) {
            bad_input("--shared is for NVIDIA's code; give AMD's its LDS with --lds");
        }
        options.amd = amd.parsed();
    } else if (const std::string given = amd.command_line(); !given.empty()) {
        bad_input("{} is for AMD's code, and the snippet is not; drop it, or add --isa amdgpu", trim(given));
    }
    options.shader = shader.parsed();
    if (!spirv::is_for_vulkan(language) && options.shader != ShaderOptions{}) {
        bad_input("{} is for GLSL and SPIR-V, and the snippet is neither; drop it",
                  trim(spirv::command_line(options.shader)));
    }
    if (shared_bytes) {
        options.shared_bytes = parse_count("--shared", *shared_bytes, 0, INT32_MAX);
    }
    return options;
}

Probe ProbeArguments::make_probe(const std::shared_ptr<Device>& opened, const Snippet& parsed) const {
    if (show_code && parsed.isa() == Isa::ptx) {
        std::fputs(ptx::wrap_for_rows(parsed, opened->info()).code.c_str(), stderr);
    }
    const ProbeOptions chosen = probe_options(parsed.isa());
    if (show_code && parsed.isa() == Isa::amdgpu) {
        std::fputs(amdgpu::rows_kernel_text(parsed, opened->info(), chosen.amd).c_str(), stderr);
    }
    if (show_code && parsed.isa() == Isa::glsl &&
        spirv::parsed(parsed).form == spirv::ParsedSnippet::Form::statements) {
        std::fputs(spirv::glsl_for_rows(parsed, chosen.group_size).c_str(), stderr);
    }
    Probe probe(opened, parsed, chosen);
    if (show_code && spirv::is_for_vulkan(parsed.isa())) {
        std::fputs(spirv::disassemble(spirv::words_of(probe.module().code())).c_str(), stderr);
        for (const Compilation::DriverReport& report : opened->compile(probe.module()).reports) {
            std::fputs(driver_report_as_text(report, true).c_str(), stderr);
        }
    } else if (show_code && parsed.isa() == Isa::amdgpu) {
        std::fputs(amdgpu::list_body(probe.module(), opened->info(), chosen.amd).c_str(), stderr);
    } else if (show_code) {
        show_machine_code(probe.machine_code());
    }
    return probe;
}

bool ProbeArguments::is_self_contained() const {
    return !is_binary && !reads_standard_input() && !names_a_file(snippet) && !amd.extra && !show_code;
}

void ProbeArguments::refuse_variants() const {
    if (vary) {
        bad_input("--vary is only for the command line; loop over the words instead");
    }
}

std::string ProbeArguments::run_command_line(const Probe& probe) const {
    const ProbeOptions defaults;
    const bool needs_text = reads_standard_input() || is_binary || vary;
    std::string line = fmt::format("assay run {} -d {}", shell_word(needs_text ? probe.snippet().text() : snippet),
                                   shell_word(probe.device()->info().id));
    if (probe.options().opt_level != defaults.opt_level) {
        line += fmt::format(" --opt {}", probe.options().opt_level);
    }
    if (probe.options().group_size != defaults.group_size) {
        line += fmt::format(" --group-size {}", probe.options().group_size);
    }
    line += shared_bytes ? " --shared " + shell_word(*shared_bytes) : "";
    line += probe.snippet().isa() == Isa::amdgpu ? " --isa amdgpu" + amd.command_line() : "";
    if (spirv::is_for_vulkan(probe.snippet().isa())) {
        line += fmt::format(" --isa {}{}", name(probe.snippet().isa()), spirv::command_line(probe.options().shader));
    }
    line += inputs ? " --in " + shell_word(*inputs) : "";
    line += outputs ? " --out " + shell_word(*outputs) : "";
    return line;
}

}  // namespace assay::cli
