#pragma once

#include <algorithm>
#include <utility>

#include "isa/ptx/form.hpp"

namespace assay::model {

/// How two values can stand to each other, as bits of a set.
enum Relation : uint32_t { less = 1, equal = 2, greater = 4, unordered = 8 };

template <typename Value>
uint32_t relation(Value a, Value b) {
    return a < b ? less : (a == b ? equal : greater);
}

/// The relations for which the form's comparison, such as .leu, holds.
inline uint32_t accepted_relations(const ptx::Form& form) {
    static constexpr std::pair<std::string_view, uint32_t> comparisons[] = {
        {"eq", equal},
        {"ne", less | greater},
        {"lt", less},
        {"le", less | equal},
        {"gt", greater},
        {"ge", greater | equal},
        {"lo", less},
        {"ls", less | equal},
        {"hi", greater},
        {"hs", greater | equal},
        {"equ", equal | unordered},
        {"neu", less | greater | unordered},
        {"ltu", less | unordered},
        {"leu", less | equal | unordered},
        {"gtu", greater | unordered},
        {"geu", greater | equal | unordered},
        {"num", less | equal | greater},
        {"nan", unordered},
    };
    return std::ranges::find_if(comparisons, [&](const auto& comparison) { return form.has(comparison.first); })
        ->second;
}

}  // namespace assay::model
