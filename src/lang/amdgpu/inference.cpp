#include "lang/amdgpu/inference.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lang/amdgpu/register_use.hpp"

namespace assay::amdgpu {
namespace {

using Register = std::pair<Operand::Kind, unsigned>;

/// What a register holds at one point of the text.
struct State {
    size_t order = 0;
    ValueType type = ValueType::b32;  ///< Of 64 bits, it covers the next register too.
    bool is_high_half = false;
    bool is_read = false;
};

using States = std::map<Register, State>;

/// A pair that was not used as one gives two words.
std::vector<Column> columns_of(const States& states) {
    std::map<size_t, Column> by_order;
    for (auto entry = states.begin(); entry != states.end(); ++entry) {
        const auto& [reg, state] = *entry;
        Column& column = by_order[state.order] = {name_of({reg.first, reg.second}),
                                                  state.is_high_half ? ValueType::b32 : state.type};
        const auto next = std::next(entry);
        if (next != states.end() && next->second.is_high_half && next->second.order == state.order + 1) {
            entry = next;
        } else if (info(column.type).bits == 64) {
            column.type = ValueType::b32;
        }
    }
    std::vector<Column> columns;
    columns.reserve(by_order.size());
    for (auto& [order, column] : by_order) {
        columns.push_back(std::move(column));
    }
    return columns;
}

class Inferrer {
public:
    void take(const Instruction& instruction) {
        is_per_thread_ &= stays_in_lane(instruction);
        for (const RegisterUse& use : register_uses(instruction)) {
            const bool is_mask = use.type == ValueType::pred;
            for (unsigned part = 0; part < (is_mask ? 1 : use.operand.count); ++part) {
                const Register reg{use.operand.kind, use.operand.number + part};
                const State state{++uses_, use.type, part == 1 && info(use.type).bits == 64};
                use.is_written ? write(reg, state) : read(reg, state);
            }
        }
    }

    Inference finish() {
        std::erase_if(written_, [](const auto& entry) { return !is_for_users(entry.first); });
        States unread = written_;
        std::erase_if(unread, [](const auto& entry) { return entry.second.is_read; });

        // Scalar registers are mostly means to an end.
        if (std::ranges::any_of(unread, [](const auto& entry) { return entry.first.first == Operand::Kind::vector; })) {
            std::erase_if(unread, [](const auto& entry) {
                return entry.first.first == Operand::Kind::scalar && entry.second.type != ValueType::pred;
            });
        }
        return {columns_of(inputs_), columns_of(unread), columns_of(written_), is_per_thread_};
    }

private:
    static bool is_for_users(Register reg) {
        return reg.first == Operand::Kind::vector ? reg.second > 2
                                                  : reg.second < body_scalar_registers || reg.second == scalar::vcc;
    }

    void write(Register reg, State state) {
        is_per_thread_ &= is_for_users(reg);
        written_[reg] = state;
    }

    void read(Register reg, State state) {
        const bool is_scalar = reg.first == Operand::Kind::scalar;
        if (const auto found = written_.find(reg); found != written_.end()) {
            found->second.is_read = true;
            is_per_thread_ &= !is_scalar || (found->second.type == ValueType::pred) == (state.type == ValueType::pred);
        } else if (is_scalar ? reg.second == scalar::vcc && state.type == ValueType::pred : is_for_users(reg)) {
            State& input = inputs_.emplace(reg, state).first->second;
            if (info(input.type).bits < std::min(info(state.type).bits, 32U)) {
                input.type = ValueType::b32;
            }
        } else {
            is_per_thread_ = false;
        }
    }

    States inputs_;
    States written_;
    size_t uses_ = 0;
    bool is_per_thread_ = true;
};

}  // namespace

Inference infer(const std::vector<Statement>& statements) {
    Inferrer inferrer;
    for (const Statement& statement : statements) {
        inferrer.take(statement.instruction);
    }
    return inferrer.finish();
}

std::string name_of(const Operand& reg) {
    if (reg.is_scalar() && reg.number == scalar::vcc) {
        return "vcc";
    }
    return fmt::format("{}{}", reg.is_vector() ? 'v' : 's', reg.number);
}

}  // namespace assay::amdgpu
