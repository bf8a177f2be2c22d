#pragma once

#include "lang/ptx/syntax.hpp"

namespace assay::model {

/// Makes PTX statements with no text behind them, all at one place of the module.
class StatementBuilder {
public:
    /// A register or label by its name, a number, or a ready argument.
    struct Operand : ptx::Argument {
        Operand(ptx::Argument argument) : Argument(std::move(argument)) {}
        Operand(std::string own_name) : Argument{.name = std::move(own_name)} {}
        Operand(uint64_t number) : Argument{.kind = Kind::literal, .literal = {.bits = number}} {}
    };

    static ptx::Argument at(const std::string& base, int64_t offset) {
        return {.kind = ptx::Argument::Kind::address, .name = base, .offset = offset};
    }

    void move_to(Place place) { place_ = place; }

    void add(ptx::Statement statement) { statements_.push_back(std::move(statement)); }

    void add(std::string instruction, const std::vector<Operand>& operands, std::optional<ptx::Argument> guard = {}) {
        add({.place = place_, .name = std::move(instruction), .guard = std::move(guard)});
        for (const ptx::Argument& operand : operands) {
            statements_.back().arguments.push_back(operand);
            statements_.back().arguments.back().place = place_;
        }
    }

    void label(std::string name) {
        add({.kind = ptx::Statement::Kind::label,
             .place = place_,
             .name = std::move(name),
             .is_seen_everywhere = true});
    }

    void branch_targets(std::string name, const std::vector<std::string>& labels) {
        add(std::move(name), {labels.begin(), labels.end()});
        statements_.back().kind = ptx::Statement::Kind::branch_targets;
        statements_.back().is_seen_everywhere = true;
    }

    void declare(ptx::Variable variable) {
        add({.kind = ptx::Statement::Kind::declaration, .place = place_, .variables = {std::move(variable)}});
        statements_.back().is_seen_everywhere = true;
    }

    void declare_register(std::string name, std::string type, unsigned vector_length = 1) {
        declare({.place = place_, .name = std::move(name), .type = std::move(type), .vector_length = vector_length});
    }

    void open_scope() { add({.kind = ptx::Statement::Kind::open_scope}); }
    void close_scope() { add({.kind = ptx::Statement::Kind::close_scope}); }

    std::vector<ptx::Statement> finish() { return std::move(statements_); }

private:
    Place place_;
    std::vector<ptx::Statement> statements_;
};

}  // namespace assay::model
