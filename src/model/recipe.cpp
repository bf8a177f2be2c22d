#include "model/recipe.hpp"

#include <cfenv>
#include <utility>

namespace assay::model {

Recipe::Recipe(Storage& storage, const ptx::Operation& operation, Step& step)
    : storage_(storage), operation_(operation), step_(step) {
    storage.release_temporaries();
}

template <typename Value>
Lanes<Value> Recipe::read(const ptx::Value& value) {
    const Slot slot = storage_.slot_of(value);
    step_.reads.push_back(slot);
    Lanes<Value> lanes = slot.is_wide ? resize<Value>(Wide{slot.index}) : resize<Value>(Word{slot.index});

    const bool is_constant = value.kind == ptx::Value::Kind::constant;
    const unsigned bits = info(value.type).bits;
    const unsigned held_bits = value.kind == ptx::Value::Kind::reg ? storage_.body().registers[value.index].bits : 64;
    const auto offset = static_cast<Value>(value.inverted ? 1 : (is_constant ? 0 : value.bits));
    if (offset != 0 || (!is_constant && bits < held_bits && bits < 8 * sizeof(Value))) {
        lanes =
            map([offset, kept = static_cast<Value>(low_bits(bits))](Value x) { return (x + offset) & kept; }, lanes);
    }
    return lanes;
}

template <typename Value>
Lanes<Value> Recipe::read_extended(size_t index) {
    const TypeInfo& type = info(operand(index).front().type);
    const Lanes<Value> lanes = read<Value>(index);
    if (type.kind != ValueKind::signed_integer || type.bits == 8 * sizeof(Value)) {
        return lanes;
    }
    return map([sign = Value{1} << (type.bits - 1)](Value x) { return (x ^ sign) - sign; }, lanes);
}

template <typename Value>
void Recipe::write(const ptx::Value& value, Lanes<Value> result) {
    if (value.kind == ptx::Value::Kind::sink) {
        return;
    }
    const TypeInfo& type = info(value.type);
    const unsigned register_bits = storage_.body().registers[value.index].bits;
    const Slot slot = storage_.slot_of(value);
    with_lane_type(slot.is_wide ? ValueType::b64 : ValueType::b32, [&]<typename Held>(Held) {
        const Lanes<Held> lanes = resize<Held>(result);
        if (register_bits == type.bits || type.kind != ValueKind::signed_integer) {
            write_slot(Lanes<Held>{slot.index}, lanes, low_bits(type.bits));
            return;
        }
        const auto extend = [sign = Held{1} << (type.bits - 1)](Held x) {
            return ((x & (2 * sign - 1)) ^ sign) - sign;
        };
        write_slot(Lanes<Held>{slot.index}, map(extend, lanes), low_bits(register_bits));
    });
}

template <typename Value>
Lanes<Value> Recipe::select(Word condition, Lanes<Value> if_true, Lanes<Value> if_false) {
    return map([](uint32_t holds, Value a, Value b) { return holds != 0 ? a : b; }, condition, if_true, if_false);
}

template Word Recipe::read(const ptx::Value&);
template Wide Recipe::read(const ptx::Value&);
template Word Recipe::read_extended(size_t);
template Wide Recipe::read_extended(size_t);
template void Recipe::write(const ptx::Value&, Word);
template void Recipe::write(const ptx::Value&, Wide);
template Word Recipe::select(Word, Word, Word);
template Wide Recipe::select(Word, Wide, Wide);

void Recipe::write_paired_predicate(Word result) {
    if (operand(0).size() == 2) {
        write(operand(0)[1], result);
    }
}

Word Recipe::read_slot(Word lanes) {
    step_.reads.push_back(lanes.slot());
    return lanes;
}

Word Recipe::extract(Word lanes, unsigned first, unsigned bits, bool is_signed) {
    const uint32_t sign = is_signed ? 1U << (bits - 1) : 0;
    return map(
        [=, kept = static_cast<uint32_t>(low_bits(bits))](uint32_t x) { return ((x >> first & kept) ^ sign) - sign; },
        lanes);
}

Word Recipe::pack(std::span<const Word> elements, unsigned bits) {
    Word result = elements.back();
    for (size_t index = elements.size() - 1; index-- > 0;) {
        const auto append = [bits, kept = static_cast<uint32_t>(low_bits(bits))](uint32_t high, uint32_t low) {
            return high << bits | (low & kept);
        };
        result = map(append, result, elements[index]);
    }
    return result;
}

void Recipe::round_last_action(Rounding rounding) {
    if (rounding == Rounding::nearest_even) {
        return;
    }
    step_.actions.back() = [rounding, action = std::move(step_.actions.back())](Batch& batch) {
        const HostRounding scope(rounding);
        action(batch);
    };
}

void Recipe::meet(Step::Flow flow, Action exchange) {
    finish();
    step_.flow = flow;
    step_.on_arrival = std::exchange(step_.actions, {});
    step_.exchange = std::move(exchange);
}

void Recipe::finish() {
    for (Action& write : std::exchange(writes_, {})) {
        add(std::move(write));
    }
}

HostRounding::HostRounding(Rounding rounding) {
    constexpr int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};  // In the order of Rounding.
    std::fesetround(modes[static_cast<size_t>(rounding)]);
}

HostRounding::~HostRounding() {
    std::fesetround(FE_TONEAREST);
}

Rounding rounding_of(const ptx::Form& form) {
    const std::string_view modifier = form.which({"rz", "rzi", "rm", "rmi", "rp", "rpi", "rna"}).substr(0, 2);
    if (modifier.empty()) {
        return Rounding::nearest_even;
    }
    switch (modifier[1]) {
        case 'z': return Rounding::toward_zero;
        case 'm': return Rounding::down;
        case 'p': return Rounding::up;
        default: return Rounding::nearest_away;
    }
}

}  // namespace assay::model
