#include "jobs/hunt/program.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assay::hunt {
namespace {

bool has_same_sources(const Program& whole, size_t value, const Program& part, size_t wanted) {
    const Program::Value& own = whole.values[value];
    const Program::Value& other = part.values[wanted];
    if (other.form == nullptr || own.form != other.form) {
        return other.form == nullptr;
    }
    return std::ranges::equal(own.operands, other.operands, [&](Program::Operand a, Program::Operand b) {
        if (b.is_constant) {
            return a.is_constant && a.number == b.number;
        }
        return part.values[b.number].form == nullptr ||
               (!a.is_constant && has_same_sources(whole, a.number, part, b.number));
    });
}

}  // namespace

size_t Program::instruction_count() const {
    return values.size() - std::ranges::count(values, nullptr, &Value::form);
}

std::string Program::form_names() const {
    std::string list;
    for (const Value& value : values) {
        list += value.form == nullptr ? "" : (list.empty() ? "" : ", ") + value.form->name;
    }
    return list;
}

std::vector<std::string> Program::names(std::string_view suffix) const {
    constexpr std::string_view letters = "abcefg";
    std::vector<std::string> all;
    size_t inputs = 0;
    size_t temporaries = 0;
    for (const Value& value : values) {
        if (value.form == nullptr) {
            all.push_back(inputs < letters.size() ? std::string(1, letters[inputs]) : fmt::format("i{}", inputs));
            ++inputs;
        } else {
            all.push_back(&value == &values.back() ? "d" : fmt::format("t{}", ++temporaries));
        }
        all.back() += suffix;
    }
    return all;
}

std::string Program::text(std::string_view suffix) const {
    const std::vector<std::string> all = names(suffix);
    std::string lines;
    for (size_t index = 0; index < values.size(); ++index) {
        const Value& value = values[index];
        if (value.form == nullptr) {
            continue;
        }
        lines += fmt::format("{}{} {}", lines.empty() ? "" : "; ", value.form->name, all[index]);
        for (size_t position = 0; position < value.operands.size(); ++position) {
            const auto [is_constant, number] = value.operands[position];
            lines += ", " + (is_constant ? value.form->operands[position].constant_text(number) : all[number]);
        }
    }
    return lines;
}

bool Program::contains(const Program& part) const {
    for (size_t value = 0; value < values.size(); ++value) {
        if (has_same_sources(*this, value, part, part.values.size() - 1)) {
            return true;
        }
    }
    return false;
}

bool Program::is_fixed_for(std::span<const uint64_t> bits) const {
    for (size_t index = 0; index < values.size(); ++index) {
        std::vector<uint64_t> inputs;
        for (const auto& [is_constant, number] : values[index].operands) {
            inputs.push_back(is_constant ? number : bits[number]);
        }
        if (values[index].form != nullptr && !values[index].form->is_fixed_for(inputs, bits[index])) {
            return false;
        }
    }
    return true;
}

Rows Case::inputs() const {
    std::vector<Column> columns;
    std::vector<uint64_t> row;
    for (size_t index = 0; index < bits.size(); ++index) {
        if (const Program::Value& value = program.values[index]; value.form == nullptr) {
            columns.push_back({"", value.type});
            row.push_back(bits[index]);
        }
    }
    Rows rows(columns, 1);
    for (size_t column = 0; column < row.size(); ++column) {
        rows.set(0, column, row[column]);
    }
    return rows;
}

Case Case::up_to(size_t last) const {
    std::vector<bool> is_needed(last + 1);
    is_needed[last] = true;
    for (size_t index = last + 1; index-- > 0;) {
        for (const auto& [is_constant, number] : program.values[index].operands) {
            if (is_needed[index] && !is_constant) {
                is_needed[number] = true;
            }
        }
    }
    Case part;
    std::vector<size_t> moved_to(last + 1);
    for (size_t index = 0; index <= last; ++index) {
        if (!is_needed[index]) {
            continue;
        }
        moved_to[index] = part.bits.size();
        part.bits.push_back(bits[index]);
        for (auto& [is_constant, number] : part.program.values.emplace_back(program.values[index]).operands) {
            number = is_constant ? number : moved_to[number];
        }
    }
    return part;
}

}  // namespace assay::hunt
