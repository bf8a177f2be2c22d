#include "lang/amdgpu/rows_kernel.hpp"

#include <utility>

#include <bit>

#include "lang/amdgpu/decoder.hpp"
#include "lang/amdgpu/modes.hpp"
#include "lang/amdgpu/writer.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::amdgpu {
namespace {

std::vector<std::optional<unsigned>> words_of(const std::vector<Column>& columns, unsigned first, unsigned count) {
    std::vector<std::optional<unsigned>> words;
    for (const Column& column : columns) {
        const Operand reg = register_of(column);
        const bool is_inside = reg.is_vector() && reg.number >= first && reg.number + reg.count <= first + count;
        words.push_back(is_inside ? std::optional(reg.number - first) : std::nullopt);
    }
    return words;
}

std::string registers(unsigned first, unsigned count) {
    return count == 1 ? fmt::format("v{}", first) : fmt::format("v[{}:{}]", first, first + count - 1);
}

/// The wrapper's own registers: s48 has the group's first row, s[50:51] its lanes, s[52:53] the arguments' address, and
/// s[54:55] a column's. s56 to s61 serve to mend the registers that a body borrows.
class RowsKernel {
public:
    RowsKernel(const Snippet& snippet, const DeviceInfo& device, const AmdOptions& options)
        : snippet_(snippet),
          layout_(snippet, options),
          out_(target_named(device.target), options, "probe"),
          next_argument_(layout_.group_size_offset() + sizeof(uint64_t)) {
        validate(options);
        begin();
        load_columns();
        const bool may_borrow = parsed(snippet).borrows_registers || !parsed(snippet).is_transparent;
        if (may_borrow) {
            out_.add("v_readfirstlane_b32 s56, v0\ns_mov_b64 s[58:59], s[6:7]");
        }
        out_.paste(snippet);
        if (may_borrow) {
            mend_borrowed_registers();
        }
        store_results();
        text_ = out_.finish({static_cast<uint32_t>(next_argument_), options.lds_bytes});
    }

    [[nodiscard]] const std::string& text() const { return text_; }
    [[nodiscard]] WrappedModule assemble() const { return out_.assemble(); }

private:
    void begin() {
        out_.add("s_mov_b64 s[52:53], s[0:1]\ns_load_dword s48, s[0:1], {}", layout_.group_size_offset());
        if (layout_.has_frames) {
            out_.add(R"(s_mov_b{} {}, {}
                        s_mul_i32 s49, {}, {}
                        s_add_u32 s0, s0, s49
                        s_addc_u32 s1, s1, 0
                        s_load_dwordx4 s[4:7], s[0:1], 0)",
                     out_.wave_size(), out_.mask(50), out_.exec(), out_.group_number(),
                     RowsLayout::frame_argument_bytes);
        }
        out_.wait();
        out_.add("s_mul_i32 s48, s48, {}", out_.group_number());
        out_.clear_registers(snippet_);
        if (layout_.has_frames) {
            for (unsigned word = 0; word < result_words; ++word) {
                out_.add("v_mov_b32 v{}, 0", first_result_register + word);
            }
            out_.add("v_lshlrev_b32 v1, 4, v0\nglobal_load_dwordx4 {}, v1, s[4:5]",
                     registers(first_row_register, row_words));
        }
    }

    /// Leaves the row's offset in v2.
    void find_column(const Column& column) {
        out_.add("s_load_dwordx2 s[54:55], s[52:53], {}", next_argument_);
        if (const size_t bytes = info(column.type).bytes(); std::exchange(bytes_of_offset_, bytes) != bytes) {
            out_.add("v_add_lshl_u32 v2, s48, v0, {}", std::countr_zero(bytes));
        }
        out_.wait();
        next_argument_ += sizeof(uint64_t);
    }

    static std::string_view width_of(const Column& column, bool is_load) {
        switch (info(column.type).bytes()) {
            case 1: return is_load ? "ubyte" : "byte";
            case 2: return is_load ? "ushort" : "short";
            case 4: return "dword";
            default: return "dwordx2";
        }
    }

    void load_columns() {
        for (size_t index = 0; index < snippet_.inputs().size(); ++index) {
            const Column& input = snippet_.inputs()[index];
            const Operand reg = register_of(input);
            if (layout_.input_words[index]) {
                continue;
            }
            find_column(input);
            out_.add("global_load_{} {}, v2, s[54:55]", width_of(input, true),
                     registers(reg.is_vector() ? reg.number : 2, reg.count));
            if (reg.is_scalar()) {
                out_.wait();
                out_.set_mask_input("v2");
                bytes_of_offset_ = 0;
            }
        }
        out_.wait();
        if (layout_.has_frames) {
            out_.add("v_lshlrev_b32 v2, 6, v0");
            bytes_of_offset_ = 0;
        }
    }

    /// So the results do not depend on whether the body really put them back.
    void mend_borrowed_registers() {
        out_.add(R"(s_mov_b{0} {1}, {2}
                    s_mov_b{0} {2}, {3}
                    s_mov_b64 s[6:7], s[58:59]
                    v_mbcnt_lo_u32_b32 v0, -1, s56
                    v_mbcnt_hi_u32_b32 v0, -1, v0
                    v_lshlrev_b32 v2, 6, v0
                    s_mov_b{0} {2}, {1})",
                 out_.wave_size(), out_.mask(60), out_.exec(), out_.mask(50));
    }

    /// The frame is stored just as the body left things: with its EXEC, and with no wait.
    void store_results() {
        for (unsigned word = 0; layout_.has_frames && word < result_words; word += 4) {
            out_.add("global_store_dwordx4 v2, {}, s[6:7] offset:{}", registers(first_result_register + word, 4),
                     4 * word);
        }
        if (std::ranges::count(layout_.output_words, std::optional<unsigned>()) == 0) {
            return;
        }
        if (layout_.has_frames) {
            out_.add("s_mov_b{} {}, {}", out_.wave_size(), out_.exec(), out_.mask(50));
        }
        for (size_t index = 0; index < snippet_.outputs().size(); ++index) {
            if (!layout_.output_words[index]) {
                store_column(snippet_.outputs()[index]);
            }
        }
    }

    void store_column(const Column& output) {
        const Operand reg = register_of(output);
        find_column(output);
        if (reg.is_vector()) {
            out_.add("global_store_{} v2, {}, s[54:55]", width_of(output, false), registers(reg.number, reg.count));
            return;
        }
        // v1 is the only register to spare, so a pair goes a word at a time.
        for (unsigned part = 0; part < reg.count; ++part) {
            out_.get_scalar_output(output, part, "v1");
            out_.add("global_store_{} v2, v1, s[54:55] offset:{}", reg.count == 2 ? "dword" : width_of(output, false),
                     4 * part);
        }
    }

    const Snippet& snippet_;
    RowsLayout layout_;
    KernelWriter out_;
    size_t next_argument_;
    size_t bytes_of_offset_ = 0;  // v2 has the offset for a column of this width.
    std::string text_;
};

/// Where the text does not show the instructions, the machine code does. None without a decoder.
std::vector<Statement> decode_statements(const WrappedModule& module, const Target& target, unsigned wave_size) {
    const auto [body, words_before] = body_in(module.code);
    std::vector<Decoded> listing;
    try {
        listing = decode(body, target, wave_size);
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::unsupported) {
            throw;
        }
    }
    std::vector<Statement> statements;
    for (const Decoded& decoded : listing) {
        const auto origin = module.origins.find(static_cast<int>(words_before + decoded.offset / sizeof(uint32_t)) + 1);
        if (std::optional<Instruction> instruction = parse_instruction(decoded.text);
            instruction && origin != module.origins.end()) {
            statements.push_back({std::move(*instruction), origin->second.place});
        }
    }
    return statements;
}

/// What these do in the host's memory depends on the bus, which a model does not have.
void refuse_float_atomics(const std::vector<Statement>& statements, const Source& source) {
    for (const auto& [instruction, place] : statements) {
        const bool is_float = std::ranges::any_of(split(instruction.name, '_'), [](std::string_view part) {
            return part == "fmin" || part == "fmax" || part == "fcmpswap" || part == "f32" || part == "f64";
        });
        if (instruction.is_named("atomic") && is_float) {
            unsupported("{}: on a GPU, a float atomic does nothing in the host's memory; give --coarse",
                        source.describe(place));
        }
    }
}

}  // namespace

RowsLayout::RowsLayout(const Snippet& snippet, const AmdOptions& options)
    : has_frames(!snippet.code().is_per_thread || options.shortens_last_group),
      input_words(words_of(snippet.inputs(), first_row_register, has_frames ? row_words : 0)),
      output_words(words_of(snippet.outputs(), first_result_register, has_frames ? result_words : 0)) {}

std::string rows_kernel_text(const Snippet& snippet, const DeviceInfo& device, const AmdOptions& options) {
    return RowsKernel(snippet, device, options).text();
}

WrappedModule wrap_for_rows(const Snippet& snippet, const DeviceInfo& device, const AmdOptions& options) {
    const Target& target = target_named(device.target);
    WrappedModule module = RowsKernel(snippet, device, options).assemble();
    const ParsedSnippet& code = parsed(snippet);
    const std::vector<Statement> statements =
        code.is_transparent ? code.statements : decode_statements(module, target, options.wave_size());
    check_registers(statements, code.source);
    if (!device.is_hardware && !options.coarse) {
        refuse_float_atomics(statements, code.source);
    }
    if (const std::vector<std::string> ignored = ignored_modes(options.modes, target); !ignored.empty()) {
        module.warnings.push_back(
            fmt::format("{} has no mode {}, so that setting changes nothing", target.name, fmt::join(ignored, " or ")));
    }
    return module;
}

std::string list_body(const Module& module, const DeviceInfo& device, const AmdOptions& options) {
    const std::string_view body = body_in(module.code()).first;
    std::string text;
    for (const Decoded& decoded : decode(body, target_named(device.target), options.wave_size())) {
        std::string words = format_words(body.substr(decoded.offset, decoded.bytes), "");
        std::ranges::replace(words, '\n', ' ');
        text += fmt::format("{:<33} // {}\n", words, decoded.text.empty() ? "no instruction" : decoded.text);
    }
    return text;
}

}  // namespace assay::amdgpu
