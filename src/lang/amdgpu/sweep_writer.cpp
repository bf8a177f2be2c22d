// The twin of number/sweep.cpp.

#include "lang/amdgpu/sweep_writer.hpp"

#include <bit>

#include "number/order.hpp"

namespace assay::amdgpu {

SweepWriter::SweepWriter(const Probe& probe, const Sweep& sweep, std::string kernel, unsigned buffers)
    : out(target_named(probe.device()->info().target), probe.options().amd, std::move(kernel)),
      sweep_(sweep),
      buffers_(buffers) {
    static_assert(offsetof(SweepSettings, block_rows_log2) == 8 && offsetof(SweepSettings, option) == 12);
    out.add("s_mov_b32 s60, {}", out.group_number());
    for (unsigned buffer = 0; buffer < buffers; ++buffer) {
        out.add("s_load_dwordx2 s[{}:{}], s[0:1], {}", 48 + 2 * buffer, 49 + 2 * buffer, 8 * buffer);
    }
    out.wait();
    out.add("s_load_dwordx4 s[56:59], s[48:49], 0");
    out.wait();

    // s61 gets the number of rows for a thread.
    out.add(R"(s_mov_b32 s62, s60
               s_mov_b32 s63, 0
               s_lshl_b64 s[62:63], s[62:63], s58
               s_add_u32 s56, s56, s62
               s_addc_u32 s57, s57, s63
               s_lshl_b32 s61, 1, s58
               s_lshr_b32 s61, s61, {})",
            std::countr_zero(sweep_group_size));
    out.settle();
}

void SweepWriter::for_each_row(const std::function<void(const Pair&, const std::vector<Pair>&)>& body) {
    // A block is aligned, so the high half is the same for all of it.
    const Pair row = lanes.variable_pair({lanes.op("add_nc_u32", {first_row.low, thread}), first_row.high});
    lanes.repeat("s61", [&] {
        body(row, generate(row));
        out.add("v_add_nc_u32 {0}, {1}, {0}", row.low.text(), sweep_group_size);
    });
}

uint32_t SweepWriter::add_table(const std::vector<uint64_t>& words) {
    const auto offset = static_cast<uint32_t>(sizeof(SweepSettings) + tables_.size() * sizeof(uint64_t));
    tables_.insert(tables_.end(), words.begin(), words.end());
    return offset;
}

Pair SweepWriter::from_table(uint32_t table, const Word& index, uint32_t stride_bytes) {
    const Word offset = lanes.op("add_nc_u32", {table, lanes.op("mul_lo_u32", {index, stride_bytes})});
    return lanes.access("global_load_dwordx2 {3}, {0}, s[48:49]", offset);
}

/// A key is linear in the high half of the row.
Word SweepWriter::random_word(const Word& seed, uint32_t stream) {
    const Word steps = lanes.op("mul_lo_u32", {first_row.high, sweep_.key(stream, 1) - sweep_.key(stream, 0)});
    return lanes.mix(lanes.op("add3_u32", {seed, steps, sweep_.key(stream, 0)}));
}

Pair SweepWriter::flipped_when_negative(const Pair& value, ValueType type) {
    const ValueOrder order(type);
    const Word is_negative = lanes.differ(lanes.bits_and(value, order.sign()), 0);
    return lanes.bits_xor(value, lanes.bits_and({is_negative, is_negative}, order.flipped_when_negative()));
}

Pair SweepWriter::bits_of_rank(const Pair& digit, const Axis& axis) {
    return flipped_when_negative(lanes.bits_xor(lanes.add(digit, axis.first_rank), ValueOrder(axis.type).sign()),
                                 axis.type);
}

Pair SweepWriter::grid_value(const Axis& axis, const Pair& row) {
    Pair digit = lanes.divide(lanes.divide(row, axis.stride).first, axis.last_digit + 1).second;
    if (axis.kind == Axis::Kind::all) {
        return digit;
    }
    return axis.kind == Axis::Kind::range ? bits_of_rank(digit, axis) : from_table(add_table(axis.values), digit.low);
}

Pair SweepWriter::random_value(size_t index, const Word& row_word, const Word& group_word,
                               const std::vector<Pair>& earlier) {
    const Axis& axis = sweep_.axes()[index];
    const Word choice = random_word(row_word, Sweep::stream(index, Sweep::choice_stream));
    if (axis.kind == Axis::Kind::list) {
        return from_table(add_table(axis.values),
                          lanes.op("mul_hi_u32", {choice, static_cast<uint32_t>(axis.values.size())}));
    }
    const uint32_t table = add_table(pattern_words(axis.type));
    const Word has_own_mood = lanes.op("bfe_i32", {group_word, 0, 1});
    const Word multiplier = lanes.select(has_own_mood, Sweep::mood_multiplier(index), Sweep::mood_multiplier(0));
    const Word mood = lanes.op("lshrrev_b32", {32 - mood_bits, lanes.op("mul_lo_u32", {multiplier, group_word})});
    const Word pattern = lanes.op("alignbit_b32", {mood, choice, 32 - patterns_per_mood_bits});
    const auto part = [&](size_t offset) { return from_table(table + offset, pattern, sizeof(Pattern)); };

    const Pair random{random_word(row_word, Sweep::stream(index, Sweep::low_stream)),
                      random_word(row_word, Sweep::stream(index, Sweep::high_stream))};
    Pair value =
        lanes.bits_xor(lanes.bits_and(random, part(offsetof(Pattern, from_random))), part(offsetof(Pattern, flipped)));
    if (sweep_.follows_previous(index)) {
        value = lanes.bits_xor(value, lanes.bits_and(earlier.back(), part(offsetof(Pattern, from_previous))));
    }
    if (axis.kind != Axis::Kind::range) {
        return value;
    }
    const Pair digit = lanes.subtract(
        lanes.bits_xor(flipped_when_negative(value, axis.type), ValueOrder(axis.type).sign()), axis.first_rank);
    return bits_of_rank(
        lanes.select_pair(lanes.less(axis.last_digit, digit), lanes.product_high(random, axis.last_digit + 1), digit),
        axis);
}

std::vector<Pair> SweepWriter::generate(const Pair& row) {
    Word row_word;
    Word group_word;
    if (sweep_.is_random()) {
        const auto seeded = [&](const Word& number) {
            return lanes.mix(lanes.op("xor_b32", {number, sweep_.key(0, 0)}));
        };
        group_word = random_word(seeded(lanes.op("lshrrev_b32", {rows_per_mood_bits, row.low})), Sweep::mood_stream);
        row_word = seeded(row.low);
    }
    std::vector<Pair> inputs;
    for (const Axis& axis : sweep_.axes()) {
        if (axis.values.size() == 1) {
            inputs.emplace_back(axis.values.front());
        } else {
            inputs.push_back(sweep_.is_random() ? random_value(inputs.size(), row_word, group_word, inputs)
                                                : grid_value(axis, row));
        }
    }
    return inputs;
}

std::vector<Pair> SweepWriter::evaluate(const ProbedSide& side, const std::vector<Pair>& inputs) {
    const Snippet& snippet = side.probe.snippet();
    const auto registers_of = [](const Operand& reg) {
        return Pair(Word::named(fmt::format("v{}", reg.number)),
                    reg.count == 2 ? Word::named(fmt::format("v{}", reg.number + 1)) : Word());
    };
    out.clear_registers(snippet);
    for (size_t index = 0; index < snippet.inputs().size(); ++index) {
        const Pair& value = inputs[side.columns.inputs[index]];
        if (const Operand reg = register_of(snippet.inputs()[index]); reg.is_vector()) {
            lanes.assign(registers_of(reg), value);
        } else {
            out.set_mask_input(lanes.variable(value.low).text());
        }
    }
    out.paste_words(snippet, side.probe.module().code());

    std::vector<Pair> outputs;
    for (const size_t index : side.columns.outputs) {
        const Column& output = snippet.outputs()[index];
        if (const Operand reg = register_of(output); reg.is_vector()) {
            outputs.push_back(lanes.bits_and(registers_of(reg), low_bits(info(output.type).bits)));
        } else {
            out.get_scalar_output(output, 0, outputs.emplace_back(lanes.fresh()).low.text());
        }
    }
    return outputs;
}

SweepModule SweepWriter::finish(uint32_t lds_bytes) {
    out.finish({static_cast<uint32_t>(buffers_ * sizeof(uint64_t)), lds_bytes, 256});
    return {out.assemble(), std::move(tables_)};
}

}  // namespace assay::amdgpu
