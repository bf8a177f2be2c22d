#pragma once

// What the comparisons of all types share.

#include <algorithm>
#include <string_view>

#include "model/sass/builder.hpp"
#include "number/operations/bits.hpp"
#include "number/operations/comparisons.hpp"

namespace assay::model::sm90 {

/// Which of less, equal, greater and unordered make the instruction's comparison true.
inline Relations relations_of(const Builder& builder) {
    constexpr std::string_view names[] = {"F",   "LT",  "EQ",  "LE",  "GT",  "NE",  "GE",  "NUM",
                                          "NAN", "LTU", "EQU", "LEU", "GTU", "NEU", "GEU", "T"};
    return std::ranges::find_if(names, [&](std::string_view name) { return builder.has(name); }) - names;
}

/// A comparison's outcome, combined with one more predicate.
inline WordTerm combined(Builder& builder, WordTerm holds, size_t other) {
    const auto logic =
        builder.choose<op::Logic>({{"OR", op::Logic::either}, {"XOR", op::Logic::just_one}}, op::Logic::both);
    const Operand& predicate = builder.operand(other);
    return logic == op::Logic::both && predicate.is_fixed() && !predicate.is_inverted
               ? holds
               : op::combine(logic, holds, builder.read(other));
}

/// Operand 0 gets the outcome and operand 1 its opposite, each combined with operand 4.
inline void write_outcomes(Builder& builder, WordTerm holds) {
    builder.write(0, combined(builder, holds, 4));
    if (!builder.operand(1).is_fixed()) {
        builder.write(1, combined(builder, op::is_zero(holds), 4));
    }
}

/// The least of two if the last operand is true, else the greatest. `extreme` takes an op::Extreme.
template <typename Extreme>
WordTerm chosen_extreme(Builder& builder, const Extreme& extreme) {
    const Operand& wants_least = builder.operand(builder.last());
    if (wants_least.is_fixed()) {
        return extreme(wants_least.is_inverted ? op::Extreme::greatest : op::Extreme::least);
    }
    return op::select(builder.read(wants_least), extreme(op::Extreme::least), extreme(op::Extreme::greatest));
}

}  // namespace assay::model::sm90
