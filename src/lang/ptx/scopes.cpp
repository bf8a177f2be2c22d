#include "lang/ptx/scopes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "support/text.hpp"

namespace assay::ptx {
namespace {

constexpr std::string_view element_names = "xyzw";
constexpr std::string_view colour_names = "rgba";

}  // namespace

void Scopes::open() {
    scopes_.push_back({.parent = current_});
    current_ = scopes_.size() - 1;
}

void Scopes::declare(const Variable& variable, size_t first_operation) {
    Scope& scope = scopes_[current_];
    const std::string key = variable.name + (variable.name_count == 0 ? "" : "<");
    if (scope.values.contains(key) || scope.register_declarations.contains(key)) {
        source_.fail(variable.place, in_quotes(variable.name) + " is declared twice; remove one, or rename it");
    }
    if (first_operation != 0) {
        scope.late_names.emplace(key, first_operation);
    }
    if (variable.space == Space::reg) {
        scope.register_declarations.emplace(key, variable);
    } else {
        scope.values.emplace(key, Value{.kind = Value::Kind::variable, .index = body_.variables.size()});
        body_.variables.push_back(variable);
    }
}

void Scopes::add_label(const Statement& label, size_t operation) {
    if (!scopes_[label.is_seen_everywhere ? 0 : current_].labels.emplace(label.name, Label{operation, &label}).second) {
        source_.fail(label.place, fmt::format("label {} is defined twice; rename one", in_quotes(label.name)));
    }
}

bool Scopes::is_seen(const Scope& scope, std::string_view key) const {
    const auto late = scope.late_names.find(key);
    return late == scope.late_names.end() || late->second <= operation_;
}

const Variable* Scopes::find_declaration(const Scope& scope, std::string_view name) const {
    if (const auto found = scope.register_declarations.find(name);
        found != scope.register_declarations.end() && is_seen(scope, name)) {
        return &found->second;
    }
    const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    const auto family = scope.register_declarations.find(std::string(stem) + "<");
    uint64_t number = 0;
    if (family == scope.register_declarations.end() || !is_seen(scope, family->first) ||
        std::from_chars(name.data() + stem.size(), name.data() + name.size(), number).ec != std::errc()) {
        return nullptr;
    }
    return number < family->second.name_count ? &family->second : nullptr;
}

Value Scopes::add_register(size_t scope, Register added) {
    Value value{.kind = Value::Kind::reg, .index = body_.registers.size()};
    added.in_outer_scope = scope == 0;
    scopes_[scope].values.emplace(added.name, value);
    body_.registers.push_back(std::move(added));
    return value;
}

std::optional<Value> Scopes::find(std::string_view name) {
    const size_t dot = std::min(name.find('.'), name.size());
    const std::string_view element = name.substr(std::min(dot + 1, name.size()));
    if (const size_t colour = element.size() == 1 ? colour_names.find(element) : std::string_view::npos;
        colour != std::string_view::npos) {
        return find(fmt::format("{}.{}", name.substr(0, dot), element_names[colour]));
    }
    for (size_t scope = current_;; scope = scopes_[scope].parent) {
        if (const auto found = scopes_[scope].values.find(name);
            found != scopes_[scope].values.end() && is_seen(scopes_[scope], name)) {
            return found->second;
        }
        if (const Variable* declared = find_declaration(scopes_[scope], name.substr(0, dot))) {
            const bool names_one_register =
                declared->vector_length == 1
                    ? element.empty()
                    : element.size() == 1 && element_names.find(element) < declared->vector_length;
            if (!names_one_register) {
                return std::nullopt;
            }
            const ValueType type = find_type(declared->type).value();
            return add_register(
                scope, {std::string(name), declared->place, info(type).bits, type, true, declared->is_128_bits});
        }
        if (scope == 0) {
            return std::nullopt;
        }
    }
}

Value Scopes::infer_register(const std::string& name, Place place) {
    return add_register(0, {name, place});
}

std::vector<std::string> Scopes::vector_elements(std::string_view name) {
    std::vector<std::string> elements;
    for (const char letter : name.empty() || find(name) ? "" : element_names) {
        if (std::string element = fmt::format("{}.{}", name, letter); find(element)) {
            elements.push_back(std::move(element));
        }
    }
    return elements;
}

std::vector<size_t> Scopes::targets(const Argument& label, bool is_list) const {
    for (size_t scope = current_;; scope = scopes_[scope].parent) {
        const auto found = scopes_[scope].labels.find(label.name);
        if (found != scopes_[scope].labels.end() &&
            is_list == (found->second.statement->kind == Statement::Kind::branch_targets)) {
            if (!is_list) {
                return {found->second.operation};
            }
            std::vector<size_t> all;
            for (const Argument& listed : found->second.statement->arguments) {
                all.push_back(targets(listed, false).front());
            }
            return all;
        }
        if (scope == 0) {
            source_.fail(label.place, fmt::format("there is no {} {}; define it as '{}:{}'",
                                                  is_list ? "list of branch targets" : "label", in_quotes(label.name),
                                                  label.name.substr(0, 40), is_list ? " .branchtargets ..." : ""));
        }
    }
}

}  // namespace assay::ptx
