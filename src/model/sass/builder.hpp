#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "model/core/step_builder.hpp"
#include "model/sass/register_file.hpp"
#include "number/operations/carries.hpp"
#include "number/operations/float_steps.hpp"

namespace assay::model::sm90 {

using sass::Operand;

/// What a thread keeps besides its registers.
enum class Hidden : uint8_t {
    low_spare,
    high_spare,
    barrier_count,    ///< Of the last barrier that counted votes.
    awaited_barrier,  ///< The convergence barrier at which it waits, plus 1; else 0.
    team,             ///< The threads that the last WARPSYNC named.
    awaited_team,     ///< The same until they have come; else 0.
};

inline Operand hidden(Hidden which) {
    return {.kind = Operand::Kind::name, .number = static_cast<unsigned>(which)};
}

/// Builds the step of one instruction. Operands count from 0, in the order of the table.
class Builder : public StepBuilder {
public:
    Builder(RegisterFile& file, Slots& slots, Step& step, const sass::Instruction& decoded, size_t place)
        : StepBuilder(slots, step), registers(file), instruction(decoded), index(place) {}

    RegisterFile& registers;
    const sass::Instruction& instruction;
    const size_t index;  ///< Of the instruction, and so of its step.

    [[nodiscard]] bool has(std::string_view modifier) const { return instruction.has(modifier); }
    [[nodiscard]] const Operand& operand(size_t number) const { return instruction.operands.at(number); }
    [[nodiscard]] size_t last() const { return instruction.operands.size() - 1; }

    /// The meaning of the first modifier in the list that the instruction has.
    template <typename Meaning>
    [[nodiscard]] Meaning choose(std::initializer_list<std::pair<std::string_view, Meaning>> meanings,
                                 Meaning otherwise) const {
        const auto found = std::ranges::find_if(meanings, [this](const auto& entry) { return has(entry.first); });
        return found == meanings.end() ? otherwise : found->second;
    }

    [[nodiscard]] op::IntegerFormat integer_format() const { return {32, !has("U32")}; }
    [[nodiscard]] op::FloatMode float_mode() const;

    // ---- Sources

    /// As it is stored, with no sign or inversion. `part` counts registers of a longer operand.
    WordTerm raw(const Operand& source, unsigned part = 0);
    WordTerm raw(size_t number) { return raw(operand(number)); }

    /// With any inversion or integer negation.
    WordTerm read(const Operand& source);
    WordTerm read(size_t number) { return read(operand(number)); }

    WordTerm read_f32(size_t number);
    WideTerm raw_pair(const Operand& source);

    /// Of 64 bits, of which an immediate is the top half.
    WideTerm raw_long(size_t number);

    std::vector<WordTerm> raw_run(const Operand& first, unsigned count);

    // ---- Results

    /// Nothing for RZ and its like.
    std::optional<Word> destination(const Operand& target, unsigned part = 0);

    void write(const Operand& target, WordTerm value, unsigned part = 0);
    void write(size_t number, WordTerm value) { write(operand(number), value); }
    void write(size_t number, WideTerm value);
    void write_run(size_t number, const std::vector<WordTerm>& values);

    // ---- The step

    /// Only lanes where that predicate holds, besides any earlier one, take the step.
    void require(const Operand& predicate);

private:
    void require_run(const Operand& first, unsigned count) const;
};

[[noreturn]] void lacks(std::string_view what);

}  // namespace assay::model::sm90
