#include "lang/ptx/writer.hpp"

#include <algorithm>
#include <utility>

#include "number/columns.hpp"
#include "support/text.hpp"

namespace assay::ptx {
namespace {

/// Calls `visit(statement, is_outer_declaration)` for each statement.
template <typename Visit>
void visit_statements(const ParsedSnippet& snippet, const Visit& visit) {
    int depth = 0;
    for (const Statement& statement : snippet.statements) {
        depth += statement.kind == Statement::Kind::open_scope ? 1 : 0;
        depth -= statement.kind == Statement::Kind::close_scope ? 1 : 0;
        visit(statement, depth == 0 && statement.kind == Statement::Kind::declaration);
    }
}

void address_of_row(KernelWriter& writer, std::string_view buffer, size_t column_start, const Column& column) {
    if (column_start == 0) {
        writer.add("mad.wide.u32 %_address, %_row, {}, %_{};", info(column.type).bytes(), buffer);
    } else {
        writer.add(R"(mad.wide.u32 %_address, %_rows, {}, %_{};
                      mad.wide.u32 %_address, %_row, {}, %_address;)",
                   column_start, buffer, info(column.type).bytes());
    }
}

}  // namespace

KernelWriter::KernelWriter(const DeviceInfo& device, std::string_view kernel,
                           std::initializer_list<std::string_view> buffers) {
    module_.kernel = fmt::format("assay_{}", kernel);
    add(".version {}\n.target {}\n.address_size 64", device.ptx_version, device.target);
    end_of_header_ = module_.code.size();
    add(".visible .entry {}(.param .u64 $_{})\n{{", module_.kernel, fmt::join(buffers, ", .param .u64 $_"));
    for (const std::string_view buffer : buffers) {
        add(".reg .b64 %_{0};\nld.param.u64 %_{0}, [$_{0}];", buffer);
    }
    add_text(".reg .b16 %_half;");
}

void KernelWriter::add_line(std::string_view line) {
    module_.code.append(line).append("\n");
    ++lines_;
}

void KernelWriter::add_text(std::string_view text) {
    for (const std::string_view line : split(text, '\n')) {
        add_line(trim(line));
    }
}

void KernelWriter::add_statement(const Snippet& snippet, Place place, std::string_view text) {
    add_line(fmt::format("    {}", text));
    if (place.line != 0) {
        module_.origins.emplace(lines_, WrappedModule::Origin{snippet, place});
    }
}

void KernelWriter::open_snippet(const Snippet& snippet) {
    const ParsedSnippet& parsed = snippet.parsed();
    outer_code_.insert(parsed.outer_code);
    add_text("{");
    for (const Register& reg : parsed.body.registers) {
        if (!reg.declared_type) {
            const std::string type = reg.bits == 1 ? "pred" : fmt::format("b{}", reg.bits);
            add_statement(snippet, reg.place, fmt::format(".reg .{} {};", type, reg.name));
        }
    }
    visit_statements(parsed, [&](const Statement& statement, bool is_outer_declaration) {
        if (is_outer_declaration) {
            add_statement(snippet, statement.place, statement.text);
        }
    });
    for (const size_t index : parsed.zeroed_registers) {
        const Register& reg = parsed.body.registers[index];
        set_operand({reg.name, find_type(ValueKind::untyped, reg.bits).value_or(ValueType::pred)}, "0");
    }
}

void KernelWriter::paste_snippet(const Snippet& snippet) {
    bool leaves_early = false;
    visit_statements(snippet.parsed(), [&](const Statement& statement, bool is_outer_declaration) {
        const bool leaves = statement.kind == Statement::Kind::instruction && statement.arguments.empty() &&
                            (statement.name == "exit" || statement.name == "ret" || statement.name == "ret.uni");
        if (leaves) {
            // The outputs must still be stored.
            const std::string guard =
                statement.guard ? fmt::format("@{}{} ", statement.guard->inverted ? "!" : "", statement.guard->name)
                                : "";
            add_statement(snippet, statement.place, fmt::format("{}bra $_end;", guard));
            leaves_early = true;
        } else if (!is_outer_declaration) {
            add_statement(snippet, statement.place, statement.text);
        }
    });
    if (leaves_early) {
        add_text("$_end:");
    }
}

// A 16-bit operand goes through %_half, because a register declared .f16 takes no integer cvt.
void KernelWriter::set_operand(const Column& column, std::string_view word) {
    switch (const unsigned bits = info(column.type).bits) {
        case 1: return add("setp.ne.b32 {}, {}, 0;", column.name, word);
        case 8: return add("cvt.u8.u32 {}, {};", column.name, word);
        case 16: return add("cvt.u16.u32 %_half, {};\nmov.b16 {}, %_half;", word, column.name);
        default: return add("mov.b{} {}, {};", bits, column.name, word);
    }
}

// The compiler drops a cvt.u32.u16 after some half instructions and leaves the high half set, so this packs instead.
void KernelWriter::get_operand(std::string_view word, const Column& column) {
    switch (const unsigned bits = info(column.type).bits) {
        case 1: return add("selp.b32 {}, 1, 0, {};", word, column.name);
        case 8: return add("cvt.u32.u8 {}, {};", word, column.name);
        case 16: return add("mov.b16 %_half, {};\nmov.b32 {}, {{%_half, 0}};", column.name, word);
        default: return add("mov.b{} {}, {};", bits, word, column.name);
    }
}

WrappedModule KernelWriter::finish() {
    add_text("ret;\n}");
    const std::string outer = fmt::format("{}", fmt::join(outer_code_, ""));
    module_.code.insert(end_of_header_, outer);
    const auto added_lines = static_cast<int>(std::ranges::count(outer, '\n'));
    for (auto& [line, origin] : std::exchange(module_.origins, {})) {
        module_.origins.emplace(line + added_lines, std::move(origin));
    }
    return std::move(module_);
}

WrappedModule wrap_for_rows(const Snippet& snippet, const DeviceInfo& device) {
    KernelWriter writer(device, "rows", {"inputs", "outputs"});
    writer.add(R"(.reg .b32 %_row, %_rows, %_group_size, %_word;
                  .reg .b64 %_address;
                  mov.u32 %_group_size, %ntid.x;
                  mov.u32 %_rows, %nctaid.x;
                  mul.lo.u32 %_rows, %_rows, %_group_size;
                  mov.u32 %_row, %ctaid.x;
                  mov.u32 %_word, %tid.x;
                  mad.lo.u32 %_row, %_row, %_group_size, %_word;)");
    writer.open_snippet(snippet);

    const std::vector<size_t> input_starts = column_starts(snippet.inputs());
    for (size_t index = 0; index < snippet.inputs().size(); ++index) {
        const Column& input = snippet.inputs()[index];
        address_of_row(writer, "inputs", input_starts[index], input);
        if (input.type == ValueType::pred) {
            writer.add("ld.global.u8 %_word, [%_address];");
            writer.set_operand(input, "%_word");
        } else {
            writer.add("ld.global.b{} {}, [%_address];", info(input.type).bits, input.name);
        }
    }
    writer.paste_snippet(snippet);

    const std::vector<size_t> output_starts = column_starts(snippet.outputs());
    for (size_t index = 0; index < snippet.outputs().size(); ++index) {
        const Column& output = snippet.outputs()[index];
        address_of_row(writer, "outputs", output_starts[index], output);
        if (output.type == ValueType::pred) {
            writer.get_operand("%_word", output);
            writer.add("st.global.u8 [%_address], %_word;");
        } else {
            writer.add("st.global.b{} [%_address], {};", info(output.type).bits, output.name);
        }
    }
    writer.close_scope();
    return writer.finish();
}

}  // namespace assay::ptx
