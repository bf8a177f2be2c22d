#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lang/ptx/body.hpp"

namespace assay::ptx {

/// The names of a function, by nested scope. Registers enter the body when they are first looked up.
class Scopes {
public:
    Scopes(const Source& source, Body& body) : source_(source), body_(body), scopes_(1) {}

    /// Enters a new scope, or leaves the current one.
    void open();
    void close() { current_ = scopes_[current_].parent; }

    [[nodiscard]] size_t current() const { return current_; }

    /// Names are then looked up as by the operation of that number.
    void enter(size_t scope, size_t operation = SIZE_MAX) {
        current_ = scope;
        operation_ = operation;
    }

    void declare(const Variable& variable, size_t first_operation = 0);
    void add_label(const Statement& label, size_t operation);

    /// A register or variable that is visible here; the value's kind and index are set.
    std::optional<Value> find(std::string_view name);

    /// Adds a register of the outermost scope, with no width yet.
    Value infer_register(const std::string& name, Place place);

    /// The names of the elements of a vector register, or nothing.
    std::vector<std::string> vector_elements(std::string_view name);

    /// Where a label, or each label of a list of branch targets, leads.
    [[nodiscard]] std::vector<size_t> targets(const Argument& label, bool is_list) const;

private:
    struct Label {
        size_t operation;
        const Statement* statement;
    };

    struct Scope {
        size_t parent = 0;
        std::map<std::string, Value, std::less<>> values;
        std::map<std::string, Variable, std::less<>> register_declarations;  // name<N> is kept under "name<".
        std::map<std::string, Label, std::less<>> labels;
        std::map<std::string, size_t, std::less<>> late_names;  // With the first operation that sees each.
    };

    [[nodiscard]] bool is_seen(const Scope& scope, std::string_view key) const;
    [[nodiscard]] const Variable* find_declaration(const Scope& scope, std::string_view name) const;
    Value add_register(size_t scope, Register added);

    const Source& source_;
    Body& body_;
    std::vector<Scope> scopes_;
    size_t current_ = 0;
    size_t operation_ = SIZE_MAX;
};

}  // namespace assay::ptx
