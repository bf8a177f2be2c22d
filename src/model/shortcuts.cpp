#include "model/shortcuts.hpp"
#include "model/semantics/semantics.hpp"

#include <algorithm>
#include <array>

namespace assay::model {
namespace {

using ptx::Space;

bool is_long_integer(ValueType type) {
    return info(type).kind != ValueKind::floating && info(type).elements == 1 && info(type).bits >= 32;
}

Linear operator+(Linear a, Linear b) {
    return {a.base + b.base, a.per_thread + b.per_thread, a.per_group + b.per_group};
}

Linear operator*(Linear a, uint64_t factor) {
    return {a.base * factor, a.per_thread * factor, a.per_group * factor};
}

/// An operand, as far as it is linear.
struct Source {
    Slot slot;
    uint64_t offset = 0;
    bool is_signed = false;

    Source(Recipe& recipe, size_t index) {
        const ptx::Value& value = recipe.operand(index).front();
        slot = recipe.storage().slot_of(value);
        offset = value.kind == ptx::Value::Kind::constant ? 0 : value.bits;
        is_signed = info(value.type).kind == ValueKind::signed_integer;
    }

    /// A 32-bit value stays linear in 64 bits only if it does not wrap in any lane.
    [[nodiscard]] std::optional<Linear> get(const Batch& batch, bool as_wide) const {
        const Linear* held = batch.linear(slot);
        if (held == nullptr) {
            return std::nullopt;
        }
        const Linear value = *held + Linear{offset};
        if (slot.is_wide || !as_wide) {
            return value;
        }
        const Linear narrow{value.base & UINT32_MAX, value.per_thread & UINT32_MAX, value.per_group & UINT32_MAX};
        const uint64_t largest =
            narrow.base + narrow.per_thread * (batch.threads_per_group() - 1) + narrow.per_group * (batch.groups() - 1);
        return largest <= (is_signed ? INT32_MAX : UINT32_MAX) ? std::optional(narrow) : std::nullopt;
    }
};

/// Whether every operand is a whole register, constant or symbol of 32 or 64 bits.
bool has_plain_operands(const Recipe& recipe) {
    return std::ranges::all_of(recipe.operation().operands, [&](const ptx::Operand& operand) {
        const ptx::Value& value = operand.front();
        const bool fills_register = value.kind != ptx::Value::Kind::reg ||
                                    recipe.storage().body().registers[value.index].bits == info(value.type).bits;
        return operand.size() == 1 && value.kind != ptx::Value::Kind::sink && fills_register;
    });
}

template <typename Combine>
void shortcut_arithmetic(Recipe& recipe, Combine combine) {
    std::vector<Source> sources;
    for (size_t index = 1; index < recipe.operands(); ++index) {
        sources.emplace_back(recipe, index);
    }
    recipe.step().shortcut = [sources, combine, result = Source(recipe, 0).slot](Batch& batch) {
        std::array<Linear, 3> values;
        for (size_t index = 0; index < sources.size(); ++index) {
            const std::optional<Linear> value = sources[index].get(batch, result.is_wide);
            if (!value) {
                return false;
            }
            values[index] = *value;
        }
        const std::optional<Linear> combined = combine(values[0], values[1], values[2]);
        if (combined) {
            batch.set_linear(result, *combined);
        }
        return combined.has_value();
    };
}

void add_arithmetic_shortcut(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    const bool is_bare = form.modifiers.empty();
    const bool is_product = form.modifiers.size() == 1 && (form.has("lo") || form.has("wide"));
    if ((is_bare && (form.opcode == "mov" || form.opcode == "cvt")) || (form.opcode == "cvta" && form.has("global"))) {
        shortcut_arithmetic(recipe, [](Linear a, Linear, Linear) { return std::optional(a); });
    } else if (is_bare && form.opcode == "add") {
        shortcut_arithmetic(recipe, [](Linear a, Linear b, Linear) { return std::optional(a + b); });
    } else if (is_product && (form.opcode == "mul" || form.opcode == "mad")) {
        shortcut_arithmetic(recipe, [](Linear a, Linear b, Linear c) -> std::optional<Linear> {
            if (!b.is_uniform()) {
                std::swap(a, b);
            }
            return b.is_uniform() ? std::optional(a * b.base + c) : std::nullopt;
        });
    }
}

/// The host's address of the first of `size`-byte elements, one for each lane in turn, or null.
std::byte* consecutive(const Batch& batch, const Linear& address, size_t size, bool writes) {
    const bool is_dense = batch.threads_per_group() == batch.lanes_per_group() && address.per_thread == size &&
                          (batch.groups() == 1 || address.per_group == size * batch.threads_per_group());
    const Region* region = batch.launch().find_global(address.base);
    if (!is_dense || address.base % size != 0 || region == nullptr ||
        !region->holds(address.base, size * batch.lanes()) || (writes && !region->writable)) {
        return nullptr;
    }
    return region->at(address.base);
}

template <typename To, typename From>
void copy_lanes(void* to, const void* from, size_t lanes) {
    const auto loop = [](std::byte* out, const std::byte* in, size_t warps) {
        ASSAY_INDEPENDENT_LANES
        for (size_t lane = 0; lane < warps * warp_size; ++lane) {
            store(out + lane * sizeof(To), static_cast<To>(load<From>(in + lane * sizeof(From))));
        }
    };
    vectorised(loop, static_cast<std::byte*>(to), static_cast<const std::byte*>(from), lanes / warp_size);
}

template <typename Stored>
void add_memory_shortcut(Recipe& recipe) {
    using Held = std::conditional_t<sizeof(Stored) == sizeof(uint64_t), uint64_t, uint32_t>;
    const Space space = ptx::space_of(recipe.form());
    const bool loads = recipe.form().opcode == "ld";
    const Source address(recipe, loads ? 1 : 0);
    const Lanes<Held> data{Source(recipe, loads ? 0 : 1).slot.index};
    recipe.step().shortcut = [=](Batch& batch) {
        const std::optional<Linear> where = address.get(batch, true);
        if (where && loads && where->is_uniform()) {
            batch.set_linear(data.slot(),
                             {load<Stored>(batch.reach(space, 0, where->base, sizeof(Stored), Batch::Access::read))});
            return true;
        }
        std::byte* memory =
            where && space == Space::global ? consecutive(batch, *where, sizeof(Stored), !loads) : nullptr;
        if (memory == nullptr) {
            return false;
        }
        if (loads) {
            batch.will_write(data.slot(), false);
            copy_lanes<Held, Stored>(batch[data], memory, batch.lanes());
        } else {
            batch.spell_out(data.slot());
            copy_lanes<Stored, Held>(memory, batch[data], batch.lanes());
        }
        return true;
    };
}

/// The lanes' width must be that which memory's elements are held in, and no sign may need extending.
bool is_plain_access(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    const Space space = ptx::space_of(form);
    const ptx::Operand& data = recipe.operand(form.opcode == "ld" ? 0 : 1);
    const TypeInfo& type = info(form.type());
    return (space == Space::global || space == Space::param) && !is_strong_access(form) && data.size() == 1 &&
           (data.front().kind == ptx::Value::Kind::constant || data.front().bits == 0) &&
           recipe.storage().slot_of(data.front()).is_wide == (type.bits == 64) &&
           (type.kind != ValueKind::signed_integer || type.bits >= 32);
}

}  // namespace

void add_shortcut(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    if (form.opcode == "ld" || form.opcode == "st") {
        if (is_plain_access(recipe)) {
            with_word_type(info(form.type()).bytes(),
                           [&]<typename Stored>(Stored) { add_memory_shortcut<Stored>(recipe); });
        }
        return;
    }
    const auto is_long = [](const ptx::Operand& operand) { return is_long_integer(operand.front().type); };
    if (has_plain_operands(recipe) && std::ranges::all_of(recipe.operation().operands, is_long)) {
        add_arithmetic_shortcut(recipe);
    }
}

}  // namespace assay::model
