#include "jobs/hunt/draw.hpp"

#include <algorithm>
#include <map>
#include <random>

#include "number/corners.hpp"
#include "number/float_format.hpp"
#include "support/bits.hpp"

namespace assay::hunt {
namespace {

using OperandKind = PlainForm::Operand::Kind;

constexpr size_t rows_a_program = 256;

/// Forms that are drawn as one, so that an opcode with many modifiers is no likelier than another.
using Choice = std::vector<const PlainForm*>;

bool has_only_usual_widths(const PlainForm& form) {
    const auto is_usual = [](ValueType type) { return info(type).bits != 8 && info(type).bits != 64; };
    return is_usual(form.result) && std::ranges::all_of(form.operands, is_usual, &PlainForm::Operand::type);
}

/// A compiler rewrites integers far more than floats, those of 16 and 32 bits more than others, and changes of width
/// most.
size_t weight_of(const PlainForm& form) {
    const bool converts = form.opcode == "cvt";
    if (form.uses_floats()) {
        return converts ? 2 : 1;
    }
    if (!has_only_usual_widths(form)) {
        return converts ? 16 : 1;
    }
    if (converts) {
        return form.name.starts_with("cvt.sat") ? 48 : 24;
    }
    const bool counts_bits = std::ranges::count(form.operands, OperandKind::bit_count, &PlainForm::Operand::kind) != 0;
    return counts_bits || form.opcode == "min" || form.opcode == "max" ? 10 : 5;
}

/// For each width of a register that they read; 0 stands for any. A choice is there as often as its weight says.
const std::map<unsigned, std::vector<Choice>>& choices_by_width() {
    static const auto table = [] {
        std::map<unsigned, std::map<std::pair<std::string, size_t>, Choice>> kinds;
        for (const PlainForm& form : plain_forms()) {
            std::map<unsigned, bool> widths = {{0, true}};
            for (const PlainForm::Operand& operand : form.operands) {
                widths[info(operand.type).bits] |=
                    operand.kind == OperandKind::any || operand.kind == OperandKind::in_register;
            }
            for (const auto& [bits, takes_it] : widths) {
                if (takes_it) {
                    kinds[bits][{form.opcode + (form.uses_floats() ? " of floats" : ""), weight_of(form)}].push_back(
                        &form);
                }
            }
        }
        std::map<unsigned, std::vector<Choice>> weighted;
        for (const auto& [bits, choices] : kinds) {
            for (const auto& [kind, forms] : choices) {
                weighted[bits].insert(weighted[bits].end(), kind.second, forms);
            }
        }
        return weighted;
    }();
    return table;
}

const std::vector<uint64_t>& corners_of(ValueType type) {
    thread_local std::map<ValueType, std::vector<uint64_t>> known;
    std::vector<uint64_t>& corners = known[type];
    if (corners.empty()) {
        corners = corner_values(type);
    }
    return corners;
}

class Drawer {
public:
    Drawer(uint64_t seed, uint64_t number) {
        std::seed_seq words{seed, seed >> 32, number, number >> 32};
        random_.seed(words);
    }

    DrawnProgram draw() {
        for (size_t left = 2 + below(4); left > 0; --left) {
            add_instruction();
        }
        const std::vector<std::string> names = program_.names();
        std::vector<Column> columns;
        for (size_t index = 0; index < names.size(); ++index) {
            if (program_.values[index].form == nullptr) {
                columns.push_back({names[index], program_.values[index].type});
            }
        }
        Rows inputs(columns, rows_a_program);
        for (size_t row = 0; row < inputs.size(); ++row) {
            for (size_t column = 0; column < columns.size(); ++column) {
                inputs.set(row, column, value_of(columns[column].type));
            }
        }
        return {std::move(program_), std::move(inputs)};
    }

private:
    uint64_t below(uint64_t end) { return random_() % end; }

    template <typename Item>
    const Item& one_of(const std::vector<Item>& items) {
        return items[below(items.size())];
    }

    uint64_t value_of(ValueType type) {
        const unsigned bits = info(type).bits;
        switch (below(8)) {
            case 0: return random_() & low_bits(bits);
            case 1: return random_() & low_bits(1 + static_cast<unsigned>(below(bits)));
            case 2: return uint64_t{1} << (bits - 1);
            default: return one_of(corners_of(type)) & low_bits(bits);
        }
    }

    uint64_t constant_for(const PlainForm::Operand& operand) {
        constexpr uint64_t byte_values = 256;
        static const std::vector<uint64_t> usual_counts = {0, 0, 0, 0, 0, 1, 7, 8, 8, 8, 8, 8, 15, 16, 16, 24, 31, 32};
        if (operand.kind == OperandKind::byte_constant) {
            return below(byte_values);
        }
        if (operand.kind == OperandKind::bit_count) {
            return below(8) == 0 ? below(66) : one_of(usual_counts);
        }
        return info(operand.type).kind != ValueKind::floating && below(2) == 0 ? below(16) : value_of(operand.type);
    }

    Program::Operand register_for(ValueType type, bool may_be_earlier) {
        std::vector<uint64_t> earlier;
        for (size_t index = 0; may_be_earlier && index < program_.values.size(); ++index) {
            if (info(program_.values[index].type).bits == info(type).bits) {
                earlier.push_back(index);
            }
        }
        if (earlier.empty()) {
            program_.values.push_back({type});
        }
        return {false, earlier.empty() ? program_.values.size() - 1 : one_of(earlier)};
    }

    void add_instruction() {
        const size_t before = program_.values.size();
        const unsigned width = before == 0 ? 0 : info(program_.values.back().type).bits;
        const PlainForm& form = *one_of(one_of(choices_by_width().at(width)));
        std::vector<size_t> open_places;
        for (size_t position = 0; position < form.operands.size(); ++position) {
            const auto [type, kind] = form.operands[position];
            const bool takes_data = kind == OperandKind::any || kind == OperandKind::in_register;
            if (before == 0 ? position == 0 : takes_data && info(type).bits == width) {
                open_places.push_back(position);
            }
        }
        const size_t linked = one_of(open_places);
        Program::Value value{form.result, &form};
        for (const PlainForm::Operand& operand : form.operands) {
            const bool wants_constant = operand.kind == OperandKind::bit_count ? below(8) != 0 : below(5) < 2;
            if (value.operands.size() == linked) {
                value.operands.push_back(before == 0 ? register_for(operand.type, false)
                                                     : Program::Operand{false, before - 1});
            } else if (operand.kind == OperandKind::byte_constant ||
                       (operand.kind != OperandKind::in_register && wants_constant)) {
                value.operands.push_back({true, constant_for(operand)});
            } else {
                value.operands.push_back(register_for(operand.type, below(2) == 0));
            }
        }
        program_.values.push_back(std::move(value));
    }

    std::mt19937_64 random_;
    Program program_;
};

}  // namespace

DrawnProgram draw_program(uint64_t seed, uint64_t number) {
    return Drawer(seed, number).draw();
}

}  // namespace assay::hunt
