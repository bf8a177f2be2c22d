#include "model/ptx/recipe.hpp"

#include <algorithm>

#include "model/ptx/special_registers.hpp"
#include "number/operations/fields.hpp"

namespace assay::model {

template <typename Value>
Term<Value> Recipe::read(const ptx::Value& value) {
    const Slot slot = is_clock(value) ? read_clock(*this, value.name).slot() : storage_.slot_of(value);
    const Term<Value> lanes =
        slot.is_wide ? op::resize<Value>(read_slot(Wide{slot.index})) : op::resize<Value>(read_slot(Word{slot.index}));
    const bool is_constant = value.kind == ptx::Value::Kind::constant;
    const unsigned bits = info(value.type).bits;
    const unsigned held_bits = value.kind == ptx::Value::Kind::reg ? storage_.body().registers[value.index].bits : 64;
    const auto offset = static_cast<Value>(value.inverted ? 1 : (is_constant ? 0 : value.bits));
    if (offset != 0 || (!is_constant && bits < held_bits && bits < 8 * sizeof(Value))) {
        return each([offset, kept = static_cast<Value>(low_bits(bits))](Value x) { return (x + offset) & kept; },
                    lanes);
    }
    return lanes;
}

template <typename Value>
Term<Value> Recipe::read_extended(size_t index) {
    const TypeInfo& type = info(operand(index).front().type);
    const Term<Value> lanes = read<Value>(index);
    const bool is_extended = type.kind != ValueKind::signed_integer || type.bits == 8 * sizeof(Value);
    return is_extended ? lanes : op::extract(lanes, 0, type.bits, true);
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
        const Term<Held> lanes = op::resize<Held>(Term<Value>{result, this});
        if (register_bits == type.bits || type.kind != ValueKind::signed_integer) {
            write_slot(Lanes<Held>{slot.index}, lanes, low_bits(type.bits));
        } else {
            write_slot(Lanes<Held>{slot.index}, op::extract(lanes, 0, type.bits, true), low_bits(register_bits));
        }
    });
}

template WordTerm Recipe::read(const ptx::Value&);
template WideTerm Recipe::read(const ptx::Value&);
template WordTerm Recipe::read_extended(size_t);
template WideTerm Recipe::read_extended(size_t);
template void Recipe::write(const ptx::Value&, Word);
template void Recipe::write(const ptx::Value&, Wide);

void Recipe::write_paired_predicate(Word result) {
    if (operand(0).size() == 2) {
        write(operand(0)[1], result);
    }
}

std::vector<Slot> Recipe::read_all(size_t index, bool as_wide) {
    std::vector<Slot> held;
    for (const ptx::Value& value : operand(index)) {
        held.push_back(as_wide ? read<uint64_t>(value).slot() : read<uint32_t>(value).slot());
    }
    return held;
}

std::vector<Slot> Recipe::temporaries_for(size_t index, bool are_wide) {
    std::vector<Slot> held(operand(index).size());
    std::ranges::generate(held, [&] { return slots().temporary(are_wide); });
    return held;
}

void Recipe::write_all(size_t index, const std::vector<Slot>& results) {
    for (size_t element = 0; element < results.size(); ++element) {
        const ptx::Value& value = operand(index)[element];
        results[element].is_wide ? write(value, Wide{results[element].index})
                                 : write(value, Word{results[element].index});
    }
}

}  // namespace assay::model
