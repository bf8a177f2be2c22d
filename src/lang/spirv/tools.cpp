#include "lang/spirv/tools.hpp"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <spirv-tools/optimizer.hpp>

#include "support/cache.hpp"
#include "support/files.hpp"
#include "support/loading_limit.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "support/worker_program.hpp"

namespace assay::spirv {
namespace {

constexpr uint32_t first_version_of_vulkan_1_3 = 0x10600;

spv_target_env environment_of(const Words& words) {
    return words.at(1) >= first_version_of_vulkan_1_3 ? SPV_ENV_VULKAN_1_3 : SPV_ENV_VULKAN_1_2;
}

/// Keeps the first error of a tool.
struct Complaint {
    std::string message;
    spv_position_t position{};

    spvtools::MessageConsumer consumer() {
        return [this](spv_message_level_t level, const char*, const spv_position_t& place, const char* text) {
            if (level <= SPV_MSG_ERROR && message.empty()) {
                message = fmt::format("{}", fmt::join(words(text), " "));
                position = place;
            }
        };
    }
};

spvtools::ValidatorOptions validator_options(Layouts layouts = {}) {
    spvtools::ValidatorOptions options;
    options.SetScalarBlockLayout(layouts.scalar);
    options.SetUniformBufferStandardLayout(layouts.standard_uniforms);
    return options;
}

/// Its position's index counts instructions, from 1.
std::optional<Complaint> fault_in(const Words& words, Layouts layouts = {}) {
    Complaint complaint;
    spvtools::SpirvTools tools(environment_of(words));
    tools.SetMessageConsumer(complaint.consumer());
    return tools.Validate(words.data(), words.size(), validator_options(layouts)) ? std::nullopt
                                                                                  : std::optional(complaint);
}

/// 0 if there are fewer.
int line_of_instruction(std::string_view text, size_t number) {
    int line = 0;
    for (const std::string_view whole : split(text, '\n')) {
        ++line;
        for (const std::string_view word : words(whole.substr(0, whole.find_first_of(";\"")))) {
            if (word.starts_with("Op") && word.size() > 2 && std::isupper(static_cast<unsigned char>(word[2])) != 0 &&
                --number == 0) {
                return line;
            }
        }
    }
    return 0;
}

bool has_line_starting(std::string_view text, std::string_view start) {
    return std::ranges::any_of(split(text, '\n'), [&](std::string_view line) { return trim(line).starts_with(start); });
}

[[noreturn]] void throw_first_error(std::string_view log) {
    constexpr std::string_view mark = "ERROR: ";
    std::string_view message = log.substr(log.find(mark) == std::string_view::npos ? 0 : log.find(mark) + mark.size());
    message = message.substr(0, message.find('\n'));
    int text = 0;
    int line = 0;
    int length = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the widths rule out an overflow.
    if (std::sscanf(std::string(message).c_str(), "%2d:%7d: %n", &text, &line, &length) == 2) {
        message.remove_prefix(length);
    }
    message.remove_prefix(message.starts_with("'' :") ? 4 : 0);
    throw Error(ErrorKind::bad_input, std::string(trim(message)), text * lines_per_text + line);
}

Words compile_here(const std::string& text, const std::string& kernel) {
    constexpr int usual_version = 450;
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    [[maybe_unused]] static const bool is_started = glslang::InitializeProcess();
    const auto rules = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules);
    const char* const texts[] = {text.c_str()};
    glslang::TShader shader(EShLangCompute);
    shader.setStrings(texts, 1);
    shader.setEntryPoint(kernel.c_str());
    shader.setSourceEntryPoint("main");
    shader.setEnvInput(glslang::EShSourceGlsl, EShLangCompute, glslang::EShClientVulkan, 100);
    shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_2);
    shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_5);
    if (!shader.parse(GetDefaultResources(), usual_version, false, rules)) {
        throw_first_error(shader.getInfoLog());
    }
    glslang::TProgram program;
    program.addShader(&shader);
    if (!program.link(rules)) {
        throw_first_error(program.getInfoLog());
    }
    Words words;
    glslang::SpvOptions options;
    options.disableOptimizer = true;
    glslang::GlslangToSpv(*program.getIntermediate(EShLangCompute), words, &options);
    validate(words);
    return words;
}

}  // namespace

bool is_assembly(std::string_view text) {
    return has_line_starting(text, "OpEntryPoint");
}

bool is_glsl_shader(std::string_view text) {
    return has_line_starting(text, "#version");
}

bool is_valid_with(const Words& words, Layouts layouts) {
    return !fault_in(words, layouts);
}

void validate(const Words& words) {
    if (const std::optional<Complaint> complaint = fault_in(words)) {
        bad_input("the SPIR-V is not valid: {}", complaint->message);
    }
}

Words compile_glsl(const std::string& text, const std::string& kernel) {
    if (!LoadingLimit::time_left()) {
        return compile_here(text, kernel);
    }
    const Cache cache = Cache::from_environment();
    const std::string key = Cache::key({compiler_argument, ASSAY_VERSION, text, kernel});
    if (const std::optional<std::string> known = cache.find(key)) {
        return words_of(*known);
    }
    const ProcessResult result = run_process({worker_program(), std::string(compiler_argument), kernel}, text);
    if (result.status == static_cast<int>(ErrorKind::bad_input)) {
        const size_t space = result.output.find(' ');
        throw Error(ErrorKind::bad_input, result.output.substr(space + 1),
                    static_cast<int>(whole_number(result.output.substr(0, space)).value_or(0)));
    }
    if (result.status != 0) {
        unsupported("the GLSL compiler {}: {:.200}", describe_end(result.status), trim(result.output));
    }
    cache.store(key, result.output);
    return words_of(result.output);
}

int serve_compiler(const std::string& kernel) {
    constexpr size_t largest_bytes = size_t{256} << 20;
    try {
        write_file("-", bytes_of(compile_here(InputFile("-").read_rest(largest_bytes), kernel)));
        return 0;
    } catch (const Error& error) {
        write_file("-", fmt::format("{} {}", error.module_line(), error.what()));
        return static_cast<int>(error.kind());
    }
}

Words assemble(const std::string& text) {
    // The assembler writes its own version, and what a module must list depends on it.
    std::vector<spv_target_env> environments = {SPV_ENV_VULKAN_1_2, SPV_ENV_VULKAN_1_1, SPV_ENV_VULKAN_1_3};
    for (const auto& [version, stated] : {std::pair("1.0", SPV_ENV_VULKAN_1_0),
                                          {"1.3", SPV_ENV_VULKAN_1_1},
                                          {"1.5", SPV_ENV_VULKAN_1_2},
                                          {"1.6", SPV_ENV_VULKAN_1_3}}) {
        environments =
            has_line_starting(text, std::string("; Version: ") + version) ? std::vector{stated} : environments;
    }
    std::optional<Complaint> first;
    for (const spv_target_env tried : environments) {
        Complaint complaint;
        spvtools::SpirvTools tools(tried);
        tools.SetMessageConsumer(complaint.consumer());
        Words words;
        if (!tools.Assemble(text, &words)) {
            throw Error(ErrorKind::bad_input, complaint.message, static_cast<int>(complaint.position.line) + 1);
        }
        const std::optional<Complaint> fault = fault_in(words);
        if (!fault) {
            return words;
        }
        first = first ? first : fault;
    }
    throw Error(ErrorKind::bad_input, "the SPIR-V is not valid: " + first->message,
                line_of_instruction(text, first->position.index));
}

Words module_of(const std::string& code) {
    if (is_spirv(code)) {
        Words words = words_of(code);
        validate(words);
        return words;
    }
    if (!is_shader(code)) {
        unsupported(
            "a Vulkan device takes SPIR-V, its assembly or a GLSL shader with #version, and this module is none");
    }
    return is_assembly(code) ? assemble(code) : compile_glsl(code);
}

Words optimized(const Words& words) {
    Complaint complaint;
    spvtools::Optimizer optimizer(environment_of(words));
    optimizer.SetMessageConsumer(complaint.consumer());
    optimizer.RegisterPerformancePasses();
    spvtools::OptimizerOptions options;
    options.set_validator_options(validator_options());
    options.set_preserve_bindings(true);
    Words result;
    if (!optimizer.Run(words.data(), words.size(), &result, options)) {
        unsupported("the optimiser of SPIRV-Tools failed: {}; drop --optimize", complaint.message);
    }
    return result;
}

std::string disassemble(const Words& words) {
    std::string text;
    spvtools::SpirvTools(environment_of(words)).Disassemble(words, &text, SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES);
    return text;
}

}  // namespace assay::spirv
