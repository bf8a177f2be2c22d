#pragma once

#include <fmt/format.h>

#include <set>
#include <string>

#include "lang/ptx/snippet.hpp"

namespace assay::ptx {

/// Writes a WrappedModule. The wrapper's own names start with "%_" or "$_", which no snippet may use.
class KernelWriter {
public:
    /// The kernel takes the address of one buffer for each of `buffers`, and has it in the register "%_NAME".
    KernelWriter(const DeviceInfo& device, std::string_view kernel, std::initializer_list<std::string_view> buffers);

    /// Adds one or more lines, and drops their indentation.
    template <typename... Arguments>
    void add(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
        add_text(fmt::vformat(format, fmt::make_format_args(arguments...)));
    }

    /// Opens a scope with the snippet's registers. The caller sets the inputs, pastes the snippet, takes the outputs
    /// and closes the scope.
    void open_snippet(const Snippet& snippet);
    void paste_snippet(const Snippet& snippet);
    void close_scope() { add_text("}"); }

    /// Copy between an operand and a wrapper's register of `word_bits(column.type)`, which holds it zero-extended.
    void set_operand(const Column& column, std::string_view word);
    void get_operand(std::string_view word, const Column& column);

    WrappedModule finish();

private:
    void add_text(std::string_view text);
    void add_line(std::string_view line);
    void add_statement(const Snippet& snippet, Place place, std::string_view text);

    WrappedModule module_;
    int lines_ = 0;
    size_t end_of_header_ = 0;
    std::set<std::string> outer_code_;
};

inline unsigned word_bits(ValueType type) {
    return info(type).bits == 64 ? 64 : 32;
}

/// The kernel takes a buffer of inputs and one of outputs, both laid out as Rows, and runs a row a thread.
WrappedModule wrap_for_rows(const Snippet& snippet, const DeviceInfo& device);

}  // namespace assay::ptx
