#include "lang/spirv/controls.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "lang/spirv/tools.hpp"
#include "support/text.hpp"

namespace assay::spirv {
namespace {

using spv::Op;

struct ModeName {
    std::string_view setting;
    std::string_view value;
    std::string_view property;
};

/// In the order of FloatControl::Mode, which is that of SPIR-V's modes and capabilities.
constexpr ModeName mode_names[] = {{"denorm", "keep", "DenormPreserve"},
                                   {"denorm", "flush", "DenormFlushToZero"},
                                   {"signed-zero", "keep", "SignedZeroInfNanPreserve"},
                                   {"round", "nearest", "RoundingModeRTE"},
                                   {"round", "zero", "RoundingModeRTZ"}};

const ModeName& name_of(FloatControl control) {
    return mode_names[static_cast<size_t>(control.mode)];
}

bool may_be_contracted(Op op) {
    constexpr Op others[] = {Op::OpFNegate, Op::OpFAdd, Op::OpFSub, Op::OpFMul, Op::OpFDiv, Op::OpFRem, Op::OpFMod};
    return std::ranges::count(others, op) != 0 || (op >= Op::OpVectorTimesScalar && op <= Op::OpDot);
}

bool is_declaration(Op op) {
    return op >= Op::OpTypeVoid && op <= Op::OpTypeForwardPointer;
}

/// Each with its width. One for a given width goes before one for all.
std::vector<FloatControl> controls_for(const ShaderOptions& options, const std::vector<Instruction>& instructions) {
    std::vector<FloatControl> controls;
    std::ranges::copy_if(options.controls, std::back_inserter(controls), &FloatControl::bits);
    for (const Instruction& type : instructions) {
        for (const FloatControl control : options.controls) {
            const auto is_set = [&](FloatControl other) {
                return other.bits == type[1] && name_of(other).setting == name_of(control).setting;
            };
            if (type.op == Op::OpTypeFloat && control.bits == 0 && std::ranges::none_of(controls, is_set)) {
                controls.push_back({control.mode, type[1]});
            }
        }
    }
    return controls;
}

}  // namespace

void add_controls(ShaderOptions& options, std::string_view setting, std::string_view text) {
    for (const std::string& item : comma_list(lower_case(text.empty() ? "?" : text))) {
        const size_t equals = item.find('=');
        const std::string width = equals == std::string::npos ? "0" : item.substr(0, equals);
        const auto* name = std::ranges::find_if(mode_names, [&](const ModeName& known) {
            return known.setting == setting && known.value == item.substr(equals + 1);
        });
        if (name == std::end(mode_names) ||
            (equals != std::string::npos && width != "16" && width != "32" && width != "64")) {
            bad_input("{} takes {}, alone or after 16=, 32= or 64=, not {}", setting,
                      setting == "round" ? "nearest or zero" : (setting == "denorm" ? "keep or flush" : "keep"),
                      in_quotes(text));
        }
        const FloatControl control{FloatControl::Mode(name - mode_names), static_cast<unsigned>(std::stoul(width))};
        if (std::ranges::any_of(options.controls, [&](FloatControl other) {
                return other.bits == control.bits && name_of(other).setting == setting;
            })) {
            bad_input("{} is set twice for one width", setting);
        }
        options.controls.push_back(control);
    }
}

std::pair<std::string, std::string> setting_of(FloatControl control) {
    return {std::string(name_of(control).setting),
            (control.bits == 0 ? "" : fmt::format("{}=", control.bits)).append(name_of(control).value)};
}

std::string property_of(FloatControl control) {
    return fmt::format("shader{}Float{}", name_of(control).property, control.bits);
}

Json json_of(const ShaderOptions& options) {
    Json json = {
        {"contract", options.may_contract}, {"optimize", options.optimizes}, {"float_controls", Json::object()}};
    for (const FloatControl control : options.controls) {
        const auto [setting, value] = setting_of(control);
        Json& values = json["float_controls"][setting];
        values = values.is_null() ? value : values.get<std::string>().append(",").append(value);
    }
    return json;
}

ShaderOptions read_options(const JsonField& field) {
    ShaderOptions options{.may_contract = field["contract"].flag(), .optimizes = field["optimize"].flag()};
    for (const std::string& setting : field["float_controls"].keys()) {
        add_controls(options, setting, field["float_controls"][setting].text());
    }
    return options;
}

std::string command_line(const ShaderOptions& options) {
    std::string line =
        std::string(options.may_contract ? " --contract" : "") + (options.optimizes ? " --optimize" : "");
    const Json controls = json_of(options)["float_controls"];
    for (const auto& [setting, values] : controls.items()) {
        line += fmt::format(" --{} {}", setting, values.get<std::string>());
    }
    return line;
}

Words with_options(const Words& words, const ShaderOptions& options, bool is_users_own) {
    constexpr uint32_t first_version_with_controls = 0x10400;
    using namespace std::string_view_literals;
    constexpr std::string_view extension = "SPV_KHR_float_controls\0\0"sv;  // Padded to whole words.
    const std::vector<Instruction> instructions = instructions_of(words);
    const std::vector<FloatControl> controls = controls_for(options, instructions);
    Words result(words.begin(), words.begin() + header_words);
    const auto add = [&](Op op, const Words& operands) { Instruction{op, operands}.add_to(result); };
    std::set<uint32_t> precise;
    for (const Instruction& instruction : instructions) {
        if (may_be_contracted(instruction.op) && !options.may_contract && !is_users_own) {
            precise.insert(instruction[1]);
        }
    }
    uint32_t kernel = 0;
    Op before = Op::OpCapability;
    for (const Instruction& instruction : instructions) {
        const bool ends_capabilities = before == Op::OpCapability && instruction.op != before;
        for (const FloatControl control : controls) {
            const auto number = static_cast<uint32_t>(control.mode);
            if (ends_capabilities) {
                add(Op::OpCapability, {static_cast<uint32_t>(spv::Capability::DenormPreserve) + number});
            } else if (before == Op::OpEntryPoint && instruction.op != before) {
                add(Op::OpExecutionMode,
                    {kernel, static_cast<uint32_t>(spv::ExecutionMode::DenormPreserve) + number, control.bits});
            }
        }
        if (ends_capabilities && !controls.empty() && words[1] < first_version_with_controls) {
            add(Op::OpExtension, words_of(extension));
        }
        if (instruction.op == Op::OpDecorate && spv::Decoration(instruction[1]) == spv::Decoration::NoContraction) {
            precise.erase(instruction[0]);
        }
        for (const uint32_t id : is_declaration(instruction.op) ? std::exchange(precise, {}) : std::set<uint32_t>()) {
            add(Op::OpDecorate, {id, static_cast<uint32_t>(spv::Decoration::NoContraction)});
        }
        kernel = instruction.op == Op::OpEntryPoint ? instruction[1] : kernel;
        before = instruction.op;
        instruction.add_to(result);
    }
    validate(result);
    return options.optimizes ? optimized(result) : result;
}

}  // namespace assay::spirv
