#pragma once

// PTX's modifiers, as the typed modes that the operations take.

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "lang/ptx/body.hpp"
#include "model/core/spaces.hpp"
#include "number/operations/bits.hpp"
#include "number/operations/float_steps.hpp"
#include "number/operations/updates.hpp"
#include "number/relation.hpp"

namespace assay::model {

template <typename Meaning>
using Meanings = std::initializer_list<std::pair<std::string_view, Meaning>>;

/// Of the first of these modifiers that the form has.
template <typename Meaning>
std::optional<Meaning> meaning_of(const ptx::Form& form, Meanings<Meaning> meanings) {
    const auto found = std::ranges::find_if(meanings, [&](const auto& entry) { return form.has(entry.first); });
    return found == meanings.end() ? std::nullopt : std::optional(found->second);
}

/// The name must be among them.
template <typename Meaning>
Meaning meaning_of(std::string_view name, Meanings<Meaning> meanings) {
    return std::ranges::find(meanings, name, &std::pair<std::string_view, Meaning>::first)->second;
}

/// From a modifier such as .rz or .rzi; to nearest if there is none.
Rounding rounding_of(const ptx::Form& form);

/// The rounding, .ftz, and .sat or .relu.
op::FloatMode float_mode_of(const ptx::Form& form);

/// From a comparison such as .leu.
Relations relations_of(const ptx::Form& form);

/// From .and, .or or .xor.
std::optional<op::Logic> logic_of(const ptx::Form& form);

/// Of an atomic or a reduction.
op::Update update_of(const ptx::Form& form);

Space memory_space(ptx::Space space);
inline Space memory_space(const ptx::Form& form) {
    return form.has("shared::cluster") ? Space::cluster : memory_space(ptx::space_of(form));
}

/// Whether a load or store is of the kind through which groups talk to each other while they run.
bool is_strong_access(const ptx::Form& form);

}  // namespace assay::model
