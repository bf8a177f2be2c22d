// The twin of number/sweep.cpp. Values are made in %_value, 64 bits wide; the compiler drops what is not needed.

#include "lang/ptx/sweep_writer.hpp"

#include <bit>
#include <cstddef>

#include "number/order.hpp"

namespace assay::ptx {

SweepWriter::SweepWriter(const DeviceInfo& device, std::string_view kernel,
                         std::initializer_list<std::string_view> buffers, const Sweep& sweep)
    : KernelWriter(device, kernel, buffers), sweep_(sweep) {
    add(R"(.reg .b32 %_thread, %_block, %_high, %_low, %_cursor, %_stop, %_block_log2, %_option, %_zero32_<2>;
           .reg .b32 %_t, %_u, %_shifted, %_row_word, %_group_word, %_choice;
           .reg .b64 %_first, %_value, %_random, %_wide, %_address, %_zero64_<2>;
           .reg .pred %_p, %_q;
           ld.global.u64 %_first, [%_settings + {}];
           ld.global.u32 %_block_log2, [%_settings + {}];
           ld.global.u32 %_option, [%_settings + {}];
           mov.u32 %_thread, %tid.x;
           mov.u32 %_t, %ctaid.x;
           cvt.u64.u32 %_wide, %_t;
           shl.b64 %_wide, %_wide, %_block_log2;
           add.u64 %_first, %_first, %_wide;
           mov.b64 {{%_block, %_high}}, %_first;
           mov.u32 %_cursor, %_thread;
           shl.b32 %_stop, 1, %_block_log2;
           add.u32 %_stop, %_stop, %_cursor;)",
        offsetof(SweepSettings, first_row), offsetof(SweepSettings, block_rows_log2), offsetof(SweepSettings, option));
    for (const int side : {0, 1}) {
        add(R"(ld.global.u64 %_zero64_{0}, [%_settings + {1}];
               cvt.u32.u64 %_zero32_{0}, %_zero64_{0};)",
            side, offsetof(SweepSettings, zeros) + side * sizeof(uint64_t));
    }
    if (sweep.is_random()) {
        prepare_key(0);
        prepare_key(Sweep::mood_stream);
    }
    for (size_t index = 0; index < sweep.axes().size(); ++index) {
        prepare_input(index);
    }
}

size_t SweepWriter::next_table_offset() const {
    return sizeof(SweepSettings) + tables_.size() * sizeof(uint64_t);
}

size_t SweepWriter::add_table(std::span<const uint64_t> words) {
    const size_t offset = next_table_offset();
    tables_.insert(tables_.end(), words.begin(), words.end());
    return offset;
}

// Keys come from a table, so that a new seed needs no new kernel. A key is linear in the high half of the row.
void SweepWriter::prepare_key(uint32_t stream) {
    const uint32_t step = stream == 0 ? 0 : sweep_.key(stream, 1) - sweep_.key(stream, 0);
    const uint64_t key = sweep_.key(stream, 0);
    add(R"(.reg .b32 %_key{0};
           ld.global.u32 %_key{0}, [%_settings + {1}];
           mad.lo.u32 %_key{0}, %_high, {2}, %_key{0};)",
        stream, add_table({&key, 1}), step);
}

void SweepWriter::prepare_input(size_t index) {
    const Axis& axis = sweep_.axes()[index];
    add(".reg .b64 %_input{};", index);
    size_t table = add_table(axis.values);
    if (axis.values.size() == 1) {
        add("ld.global.u64 %_input{}, [%_settings + {}];", index, table);
    } else if (sweep_.is_random()) {
        for (const Sweep::Stream which : {Sweep::choice_stream, Sweep::low_stream, Sweep::high_stream}) {
            prepare_key(Sweep::stream(index, which));
        }
        if (axis.kind != Axis::Kind::list) {
            const auto [entry, is_new] = pattern_tables_.emplace(axis.type, next_table_offset());
            if (is_new) {
                add_table(pattern_words(axis.type));
            }
            table = entry->second;
        }
    }
    table_of_input_.push_back(table);
}

void SweepWriter::mix(std::string_view word) {
    for (size_t step = 0; step < std::size(mix_shifts); ++step) {
        add("shr.u32 %_shifted, {0}, {1};\nxor.b32 {0}, {0}, %_shifted;", word, mix_shifts[step]);
        if (step < std::size(mix_multipliers)) {
            add("mul.lo.u32 {0}, {0}, {1};", word, mix_multipliers[step]);
        }
    }
}

void SweepWriter::random_word(std::string_view word, uint32_t stream) {
    add("add.u32 {}, %_row_word, %_key{};", word, stream);
    mix(word);
}

void SweepWriter::flip_when_negative(ValueType type) {
    const ValueOrder order(type);
    add(R"(and.b64 %_wide, %_value, {};
           setp.ne.b64 %_q, %_wide, 0;
           @%_q xor.b64 %_value, %_value, {};)",
        order.sign(), order.flipped_when_negative());
}

void SweepWriter::rank_to_bits(const Axis& axis) {
    add("add.u64 %_value, %_value, {};\nxor.b64 %_value, %_value, {};", axis.first_rank, ValueOrder(axis.type).sign());
    flip_when_negative(axis.type);
}

void SweepWriter::grid_value(const Axis& axis, size_t table) {
    const uint64_t count = axis.last_digit + 1;
    add("mov.b64 %_value, {{%_low, %_high}};");
    if (std::has_single_bit(axis.stride)) {
        add("shr.u64 %_value, %_value, {};", std::countr_zero(axis.stride));
    } else {
        add("div.u64 %_value, %_value, {};", axis.stride);
    }
    if (std::has_single_bit(count)) {
        add("and.b64 %_value, %_value, {};", axis.last_digit);
    } else if (axis.stride * count < sweep_.size()) {
        add("rem.u64 %_value, %_value, {};", count);
    }
    if (axis.kind == Axis::Kind::range) {
        rank_to_bits(axis);
    } else if (axis.kind == Axis::Kind::list) {
        add("mad.lo.u64 %_address, %_value, 8, %_settings;\nld.global.nc.u64 %_value, [%_address + {}];", table);
    }
}

void SweepWriter::random_value(size_t index, size_t table) {
    const Axis& axis = sweep_.axes()[index];
    random_word("%_choice", Sweep::stream(index, Sweep::choice_stream));
    if (axis.kind == Axis::Kind::list) {
        add(R"(mul.hi.u32 %_t, %_choice, {};
               mad.wide.u32 %_address, %_t, 8, %_settings;
               ld.global.nc.u64 %_value, [%_address + {}];)",
            axis.values.size(), table);
        return;
    }
    random_word("%_t", Sweep::stream(index, Sweep::low_stream));
    random_word("%_u", Sweep::stream(index, Sweep::high_stream));
    add(R"(mov.b64 %_random, {{%_t, %_u}};
           and.b32 %_t, %_group_word, 1;
           setp.eq.b32 %_p, %_t, 1;
           selp.b32 %_t, {own}, {common}, %_p;
           mul.lo.u32 %_t, %_t, %_group_word;
           shr.u32 %_t, %_t, {mood_shift};
           shf.l.clamp.b32 %_t, %_choice, %_t, {choice_bits};
           mad.wide.u32 %_address, %_t, {pattern_bytes}, %_settings;
           ld.global.nc.u64 %_value, [%_address + {table}];
           and.b64 %_value, %_value, %_random;
           ld.global.nc.u64 %_wide, [%_address + {table} + 16];
           xor.b64 %_value, %_value, %_wide;)",
        fmt::arg("own", Sweep::mood_multiplier(index)), fmt::arg("common", Sweep::mood_multiplier(0)),
        fmt::arg("mood_shift", 32 - mood_bits), fmt::arg("choice_bits", patterns_per_mood_bits),
        fmt::arg("pattern_bytes", sizeof(Pattern)), fmt::arg("table", table));
    if (sweep_.follows_previous(index)) {
        add(R"(ld.global.nc.u64 %_wide, [%_address + {} + 8];
               and.b64 %_wide, %_wide, %_input{};
               xor.b64 %_value, %_value, %_wide;)",
            table, index - 1);
    }
    if (axis.kind == Axis::Kind::range) {
        flip_when_negative(axis.type);
        add(R"(xor.b64 %_value, %_value, {};
               sub.u64 %_value, %_value, {};
               setp.gt.u64 %_p, %_value, {};
               @%_p mul.hi.u64 %_value, %_random, {};)",
            ValueOrder(axis.type).sign(), axis.first_rank, axis.last_digit, axis.last_digit + 1);
        rank_to_bits(axis);
    }
}

void SweepWriter::generate() {
    if (sweep_.is_random()) {
        add("shr.u32 %_row_word, %_low, {};\nxor.b32 %_row_word, %_row_word, %_key0;", rows_per_mood_bits);
        mix("%_row_word");
        random_word("%_group_word", Sweep::mood_stream);
        add("xor.b32 %_row_word, %_low, %_key0;");
        mix("%_row_word");
    }
    for (size_t index = 0; index < sweep_.axes().size(); ++index) {
        if (sweep_.axes()[index].values.size() == 1) {
            continue;
        }
        if (sweep_.is_random()) {
            random_value(index, table_of_input_[index]);
        } else {
            grid_value(sweep_.axes()[index], table_of_input_[index]);
        }
        add("mov.b64 %_input{}, %_value;", index);
    }
}

void SweepWriter::declare_results(const SweepSide& side, int position) {
    for (size_t index = 0; index < side.outputs.size(); ++index) {
        add(".reg .b{} %_{}{};", word_bits(side.snippet.outputs()[side.outputs[index]].type), "ab"[position], index);
    }
}

void SweepWriter::evaluate(const SweepSide& side, int position) {
    open_snippet(side.snippet);
    for (size_t index = 0; index < side.inputs.size(); ++index) {
        const Column& input = side.snippet.inputs()[index];
        if (word_bits(input.type) == 64) {
            add("xor.b64 %_wide, %_input{}, %_zero64_{};", side.inputs[index], position);
            set_operand(input, "%_wide");
        } else {
            add("cvt.u32.u64 %_t, %_input{};\nxor.b32 %_t, %_t, %_zero32_{};", side.inputs[index], position);
            set_operand(input, "%_t");
        }
    }
    paste_snippet(side.snippet);
    for (size_t index = 0; index < side.outputs.size(); ++index) {
        get_operand(fmt::format("%_{}{}", "ab"[position], index), side.snippet.outputs()[side.outputs[index]]);
    }
    close_scope();
}

}  // namespace assay::ptx
