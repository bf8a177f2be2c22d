#include "lang/spirv/sweep_writer.hpp"

#include <algorithm>

#include "lang/spirv/glsl_writer.hpp"
#include "number/order.hpp"

namespace assay::spirv {
namespace {

constexpr std::string_view common = R"(
layout(binding = 0) readonly buffer assay_settings {{
    uint64_t assay_first_row;
    uint assay_rows_log2;
    uint assay_option;
    uint64_t assay_zeros[2];
    uint64_t assay_tables[];
}};
uint64_t assay_first, assay_zero_1, assay_zero_2;
uint assay_block, assay_high, assay_rows;

uint assay_mix(uint x) {{
    x = (x ^ x >> {}) * {}u;
    x = (x ^ x >> {}) * {}u;
    return x ^ x >> {};
}}

uint64_t assay_high_product(uint64_t x, uint64_t y) {{
    const uint64_t low = uint64_t(uint(x)) * uint(y);
    const uint64_t middle = (x >> 32) * uint(y) + (low >> 32);
    return (x >> 32) * (y >> 32) + (middle >> 32) + (uint64_t(uint(x)) * (y >> 32) + uint(middle) >> 32);
}}

uint64_t assay_flip(uint64_t x, uint64_t sign, uint64_t flipped) {{
    return (x & sign) != 0 ? x ^ flipped : x;
}}
)";

std::string flipped(const std::string& value, ValueType type) {
    return fmt::format("assay_flip({}, {}ul, {}ul)", value, ValueOrder(type).sign(),
                       ValueOrder(type).flipped_when_negative());
}

std::string bits_of_digit(const std::string& digit, const Axis& axis) {
    return flipped(fmt::format("({} + {}ul) ^ {}ul", digit, axis.first_rank, ValueOrder(axis.type).sign()), axis.type);
}

}  // namespace

bool is_short_and_straight(const Snippet& snippet) {
    constexpr size_t longest = 200;
    const std::string& text = snippet.text();
    const auto has = [&](std::string_view word) { return text.find(word) != std::string::npos; };
    return text.size() <= longest && !has("for") && !has("while") && !has("#");
}

SweepWriter::SweepWriter(const Sweep& sweep, std::vector<SweepSide> sides) : sweep_(sweep), sides_(std::move(sides)) {
    if (sweep.is_random()) {
        const uint64_t row_key = sweep.key(0, 0);
        run_ += fmt::format(
            "const uint row_key = uint(assay_tables[{}]);\nuint row_word = assay_mix(low >> {} ^ row_key);\n",
            add_table({&row_key, 1}), rows_per_mood_bits);
        run_ += fmt::format("const uint group_word = {};\nrow_word = assay_mix(low ^ row_key);\n",
                            random_word(Sweep::mood_stream));
    }
    run_ += "const uint64_t row = packUint2x32(uvec2(low, assay_high));\n";
    for (size_t index = 0; index < sweep.axes().size(); ++index) {
        const Axis& axis = sweep.axes()[index];
        std::string value = fmt::format("assay_fixed_{}", index);
        if (axis.values.size() == 1) {
            globals_ += fmt::format("uint64_t {};\n", value);
            begin_ += fmt::format("{} = assay_tables[{}];\n", value, add_table(axis.values));
        } else {
            value = sweep.is_random() ? random_value(index) : grid_value(axis);
        }
        run_ += fmt::format("const uint64_t input_{} = {};\n", index, value);
    }
    for (size_t position = 0; position < sides_.size(); ++position) {
        run_ += run_side(position);
    }
}

size_t SweepWriter::add_table(std::span<const uint64_t> words) {
    tables_.insert(tables_.end(), words.begin(), words.end());
    return tables_.size() - words.size();
}

// Keys come from a table, so that a new seed needs no new kernel. A key is linear in the high half of the row.
std::string SweepWriter::random_word(uint32_t stream) {
    const uint64_t key = sweep_.key(stream, 0);
    globals_ += fmt::format("uint assay_key_{};\n", stream);
    begin_ += fmt::format("assay_key_{} = uint(assay_tables[{}]) + assay_high * {}u;\n", stream, add_table({&key, 1}),
                          sweep_.key(stream, 1) - sweep_.key(stream, 0));
    return fmt::format("assay_mix(row_word + assay_key_{})", stream);
}

std::string SweepWriter::grid_value(const Axis& axis) {
    const uint64_t count = axis.last_digit + 1;
    std::string digit = std::has_single_bit(axis.stride) ? fmt::format("(row >> {})", std::countr_zero(axis.stride))
                                                         : fmt::format("(row / {}ul)", axis.stride);
    if (std::has_single_bit(count)) {
        digit = fmt::format("({} & {}ul)", digit, axis.last_digit);
    } else if (axis.stride * count < sweep_.size()) {
        digit = fmt::format("({} % {}ul)", digit, count);
    }
    if (axis.kind == Axis::Kind::list) {
        return fmt::format("assay_tables[{} + uint({})]", add_table(axis.values), digit);
    }
    return axis.kind == Axis::Kind::range ? bits_of_digit(digit, axis) : digit;
}

std::string SweepWriter::random_value(size_t index) {
    const Axis& axis = sweep_.axes()[index];
    const auto word = [&](Sweep::Stream which) { return random_word(Sweep::stream(index, which)); };
    const std::string choice = word(Sweep::choice_stream);
    if (axis.kind == Axis::Kind::list) {
        return fmt::format("assay_tables[{} + uint({} * {}ul >> 32)]", add_table(axis.values), choice,
                           axis.values.size());
    }
    const size_t table = add_table(pattern_words(axis.type));
    const std::string low = word(Sweep::low_stream);
    run_ += fmt::format(R"(const uint64_t random_{0} = packUint2x32(uvec2({1}, {2}));
const uint mood_{0} = group_word * (group_word % 2 == 1 ? {3}u : {4}u) >> {5};
const uint pattern_{0} = {6} + 3 * (mood_{0} << {7} | {8} >> 32 - {7});
const uint64_t drawn_{0} = random_{0} & assay_tables[pattern_{0}] ^ {9} & assay_tables[pattern_{0} + 1] ^ assay_tables[pattern_{0} + 2];
)",
                        index, low, word(Sweep::high_stream), Sweep::mood_multiplier(index), Sweep::mood_multiplier(0),
                        32 - mood_bits, table, patterns_per_mood_bits, choice,
                        sweep_.follows_previous(index) ? fmt::format("input_{}", index - 1) : "0ul");
    if (axis.kind == Axis::Kind::all) {
        return fmt::format("drawn_{}", index);
    }
    const std::string digit = fmt::format("({} ^ {}ul) - {}ul", flipped(fmt::format("drawn_{}", index), axis.type),
                                          ValueOrder(axis.type).sign(), axis.first_rank);
    return fmt::format(
        "{} > {}ul ? {} : drawn_{}", digit, axis.last_digit,
        bits_of_digit(fmt::format("assay_high_product(random_{}, {}ul)", index, axis.last_digit + 1), axis), index);
}

// Each side gets its inputs through a zero of its own, so that the compiler cannot merge the sides. One zero is
// added: were both applied by xor, NVIDIA's would cancel the inputs of two bitwise snippets, and run no row.
std::string SweepWriter::run_side(size_t position) {
    const SweepSide& side = sides_[position];
    std::vector<std::string> arguments;
    for (size_t index = 0; index < side.inputs.size(); ++index) {
        arguments.push_back(fmt::format("{0}(input_{1}) {2} {0}(assay_zero_{3})",
                                        word_type(side.snippet.inputs()[index].type), side.inputs[index],
                                        position == 0 ? '^' : '+', position + 1));
    }
    for (size_t output = 0; output < side.snippet.outputs().size(); ++output) {
        const size_t place = std::ranges::find(side.outputs, output) - side.outputs.begin();
        arguments.push_back(
            fmt::format("assay_result_{}_{}", position + 1, place < side.outputs.size() ? place : place + output));
        globals_ += fmt::format("{} {};\n", word_type(side.snippet.outputs()[output].type), arguments.back());
    }
    return fmt::format("assay_side_{}({});\n", position + 1, fmt::join(arguments, ", "));
}

SweepModule SweepWriter::finish(const std::string& rest, const ShaderOptions& options) {
    std::string text = glsl_header(sweep_group_size);
    std::vector<Snippet> snippets;
    for (const SweepSide& side : sides_) {
        snippets.push_back(side.snippet);
        text += side_function(side.snippet, static_cast<int>(snippets.size()), false);
    }
    text += fmt::format(common, mix_shifts[0], mix_multipliers[0], mix_shifts[1], mix_multipliers[1], mix_shifts[2]);
    text += fmt::format(R"({}void assay_begin() {{
assay_rows = 1u << assay_rows_log2;
assay_first = assay_first_row + uint64_t(gl_WorkGroupID.x) * assay_rows;
assay_block = uint(assay_first);
assay_high = uint(assay_first >> 32);
assay_zero_1 = assay_zeros[0];
assay_zero_2 = assay_zeros[1];
{}}}
void assay_run(uint low) {{
{}}}
)",
                        globals_, begin_, run_);
    return {build_glsl(text + rest, snippets, options), std::move(tables_)};
}

}  // namespace assay::spirv
