// Threads that touch one address take turns by rising lane. A GPU promises no order.

#include <algorithm>
#include <utility>

#include "model/atomic_cell.hpp"
#include "model/semantics/float_steps.hpp"
#include "model/semantics/semantics.hpp"

namespace assay::model {
namespace {

/// The new value of one element, from the old one and the operands.
using Update = std::function<uint64_t(uint64_t old, uint64_t b, uint64_t c, bool is_global)>;

/// Global memory has an adder of its own, which flushes f32 subnormals. For shared memory the compiler makes a loop.
uint64_t add_f32(uint64_t old, uint64_t b, uint64_t /*c*/, bool is_global) {
    constexpr FloatMasks<uint32_t> masks = host_masks<uint32_t>;
    const auto pass = [&](uint32_t x) { return is_global ? masks.flushed(x) : x; };
    return masks.canonical(pass(as_bits(as_float(pass(old)) + as_float(pass(b)))));
}

/// Global memory's adder passes a NaN on as it is, even a signalling one.
uint64_t add_f64(uint64_t old, uint64_t b, uint64_t /*c*/, bool is_global) {
    if (is_global && (f64_format.is_nan(old) || f64_format.is_nan(b))) {
        return f64_format.is_nan(b) ? b : old;
    }
    return with_f64_nan(as_float(old) + as_float(b), old, b);
}

Update half_update(const ptx::Form& form) {
    const FloatFormat format = float_format(form.type());
    if (form.has("add")) {
        // An f32 has over twice the bits of either format, so rounding the sum twice changes nothing.
        const auto widen = [is_f16 = format == f16_format, from_f16 = Widening(f16_format)](uint32_t x) {
            return as_float(is_f16 ? from_f16(x) : x << 16);
        };
        return [widen, round = Narrowing<uint32_t>(format, Rounding::nearest_even)](
                   uint64_t old, uint64_t b, uint64_t, bool) { return round(as_bits(widen(old) + widen(b))); };
    }
    return [masks = FloatMasks<uint64_t>(format), is_max = form.has("max")](uint64_t old, uint64_t b, uint64_t, bool) {
        if (masks.is_nan(old) || masks.is_nan(b)) {
            return masks.canonical(masks.is_nan(old) ? b : old);
        }
        const bool old_is_less = masks.order(old) == masks.order(b) ? old > b : masks.order(old) < masks.order(b);
        return old_is_less == is_max ? b : old;
    };
}

Update integer_update(const ptx::Form& form) {
    const TypeInfo& type = info(form.type());
    const uint64_t sign = type.kind == ValueKind::signed_integer ? uint64_t{1} << (type.bits - 1) : 0;
    const auto of = [](auto function) -> Update {
        return [function](uint64_t old, uint64_t b, uint64_t, bool) { return function(old, b); };
    };
    const std::pair<std::string_view, Update> updates[] = {
        {"and", of(std::bit_and())},
        {"or", of(std::bit_or())},
        {"xor", of(std::bit_xor())},
        {"add", of(std::plus())},
        {"exch", of([](uint64_t, uint64_t b) { return b; })},
        {"inc", of([](uint64_t old, uint64_t b) { return old >= b ? 0 : old + 1; })},
        {"dec", of([](uint64_t old, uint64_t b) { return old == 0 || old > b ? b : old - 1; })},
        {"min", of([sign](uint64_t old, uint64_t b) { return std::min(old ^ sign, b ^ sign) ^ sign; })},
        {"max", of([sign](uint64_t old, uint64_t b) { return std::max(old ^ sign, b ^ sign) ^ sign; })},
        {"cas", [](uint64_t old, uint64_t b, uint64_t c, bool) { return old == b ? c : old; }},
    };
    return std::ranges::find_if(updates, [&](const auto& update) { return form.has(update.first); })->second;
}

Update update_of(const ptx::Form& form) {
    if (form.type() == ValueType::f32) {
        return add_f32;
    }
    if (form.type() == ValueType::f64) {
        return add_f64;
    }
    return info(form.type()).kind == ValueKind::floating ? half_update(form) : integer_update(form);
}

/// For memory that only this batch can reach.
template <typename Cell, typename Updated>
Exchange<Cell> update_own(std::byte* memory, const Updated& updated) {
    const Exchange<Cell> exchange{load<Cell>(memory), updated(load<Cell>(memory))};
    store(memory, exchange.after);
    return exchange;
}

/// A cell is one operand: an element, or two packed ones.
template <typename Cell>
void update_cells(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    const size_t first = form.opcode == "atom" ? 1 : 0;
    const Wide address = recipe.read<uint64_t>(first);
    const Wide swapped = form.has("cas") ? recipe.read<uint64_t>(first + 2) : recipe.constant<uint64_t>(0);
    std::vector<Wide> operands;
    std::vector<Wide> old_values;
    for (const ptx::Value& value : recipe.operand(first + 1)) {
        operands.push_back(recipe.read<uint64_t>(value));
        old_values.push_back(recipe.temporary<uint64_t>());
    }
    recipe.add([=, is_packed = info(form.type()).elements == 2, space = ptx::space_of(form),
                update = update_of(form)](Batch& batch) {
        std::optional<uint64_t> first_address;
        bool has_changed = false;
        batch.for_each_lane([&](size_t lane) {
            const uint64_t where = batch[address][lane];
            const bool is_global =
                (space == ptx::Space::generic ? Batch::space_at(where) : space) == ptx::Space::global;
            std::byte* memory = batch.reach(space, lane, where, operands.size() * sizeof(Cell), Batch::Access::write);
            for (size_t index = 0; index < operands.size(); ++index, memory += sizeof(Cell)) {
                const auto updated = [&, operand = batch[operands[index]][lane]](Cell old) -> Cell {
                    const auto part = [&](unsigned bit, unsigned bits) {
                        return update(bit_field(old, bit, bits), bit_field(operand, bit, bits), batch[swapped][lane],
                                      is_global)
                               << bit;
                    };
                    constexpr unsigned half = 4 * sizeof(Cell);
                    return is_packed ? part(0, half) | part(half, half) : part(0, 2 * half);
                };
                const Exchange<Cell> exchange =
                    is_global ? update_atomically<Cell>(memory, updated) : update_own<Cell>(memory, updated);
                batch[old_values[index]][lane] = exchange.before;
                has_changed |= exchange.after != exchange.before;
            }
            first_address = is_global && !first_address ? where : first_address;
        });
        if (first == 1 && first_address && !has_changed) {
            batch.pacer().note_look_at(*first_address);
        }
    });
    for (size_t index = 0; first == 1 && index < old_values.size(); ++index) {
        recipe.write(recipe.operand(0)[index], old_values[index]);
    }
}

}  // namespace

void define_atomic(Recipe& recipe) {
    with_word_type(info(recipe.form().type()).bytes(), [&]<typename Cell>(Cell) { update_cells<Cell>(recipe); });
}

}  // namespace assay::model
