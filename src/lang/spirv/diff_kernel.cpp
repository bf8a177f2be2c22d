// The twin of number/difference.hpp and jobs/diff/tally.cpp.
//
// A thread runs several rows at a time, in a bare loop until some differ. From then on it counts the commonest
// difference, one ulp between ordinary numbers, and runs any other row again to classify it. A group gathers its
// findings in shared memory.

#include "lang/spirv/glsl_writer.hpp"
#include "lang/spirv/sweep_writer.hpp"
#include "number/difference.hpp"

namespace assay::spirv {
namespace {

constexpr std::string_view diff_template = R"(
layout(binding = 1) coherent buffer assay_counts {{
    uint64_t assay_all_counters[{counters}];
    volatile uint64_t assay_all_examples[];
}};
layout(binding = 2) writeonly buffer assay_worsts {{ u64vec2 assay_block_worsts[]; }};
shared uint assay_counters[{counters}], assay_examples[gl_WorkGroupSize.x];
shared uint assay_worst_high, assay_worst_low, assay_worst_row;

const uint tolerated = 0, nan_bits = 1, zero_sign = 2, subnormal = 3, value = 4, nan_or_number = 5;
uint kind, own_worst_row = 0, one_ulp_rows = 0;
uint64_t ulp, own_worst_ulp = 0;
bool wants_examples, is_settled = false;

void include(uint other_kind, uint64_t other_ulp) {{
    kind = max(kind, other_ulp != 0 && other_ulp <= {ulp}ul ? tolerated : other_kind);
    ulp = max(ulp, other_ulp);
}}

void measure_integers(uint64_t x, uint64_t y, uint64_t sign) {{
    if (x != y) include(value, max(x ^ sign, y ^ sign) - min(x ^ sign, y ^ sign));
}}

void measure_floats(uint64_t x, uint64_t y, uint64_t sign, uint64_t max_number, uint64_t fraction_mask) {{
    const uint64_t m = x & ~sign, n = y & ~sign;
    const uint64_t distance = (x ^ y) >= sign ? m + n : max(m, n) - min(m, n);
    if (x == y) return;
    if (m > max_number && n > max_number) include({any_nan} ? tolerated : nan_bits, 0);
    else if (m > max_number || n > max_number) include(nan_or_number, 0);
    else if (distance == 0) include({any_zero} ? tolerated : zero_sign, 0);
    else include(min(m - 1, n - 1) < fraction_mask ? subnormal : value, distance);
}}

// Sorted insertion without a lock: each slot keeps the smaller number, and the larger is carried to the next.
#define INSERT(list, number, none) \
    for (uint slot = 0; slot < assay_option && number != none; ++slot) number = max(number, atomicMin(list[slot], number))

void classify(uint row) {{
    assay_run(assay_block + row);
    kind = tolerated;
    ulp = 0;
    {measures}
    const uvec2 halves = unpackUint2x32(ulp - 1);
    const uint bin = ulp == 0 ? {bins} - 1 : (halves.y != 0 ? 33 + findMSB(halves.y) : 1 + findMSB(halves.x));
    atomicAdd(assay_counters[kind * {bins} + bin], 1);
    if (ulp > own_worst_ulp) {{
        own_worst_ulp = ulp;
        own_worst_row = row;
    }}
    if (kind != tolerated && wants_examples) {{
        wants_examples = row < atomicOr(assay_examples[assay_option - 1], 0);
        if (wants_examples) INSERT(assay_examples, row, ~0u);
    }}
    is_settled = own_worst_ulp != 0 && ({ulp}ul != 0 || !wants_examples);
}}

void gather(uint thread) {{
    const uvec2 halves = unpackUint2x32(own_worst_ulp);
    if (one_ulp_rows != 0) atomicAdd(assay_counters[({ulp}ul != 0 ? tolerated : value) * {bins}], one_ulp_rows);
    if (halves.y != 0) atomicMax(assay_worst_high, halves.y);
    barrier();
    if (halves.y == assay_worst_high && halves.x != 0) atomicMax(assay_worst_low, halves.x);
    barrier();
    const uint64_t worst = packUint2x32(uvec2(assay_worst_low, assay_worst_high));
    if (own_worst_ulp == worst && worst != 0) atomicMin(assay_worst_row, own_worst_row);
    barrier();
    if (thread == 0) assay_block_worsts[gl_WorkGroupID.x] = u64vec2(worst, assay_first + assay_worst_row);
    for (uint index = thread; index < {counters}; index += gl_WorkGroupSize.x) {{
        if (assay_counters[index] != 0) atomicAdd(assay_all_counters[index], uint64_t(assay_counters[index]));
    }}
    uint64_t example = assay_first + assay_examples[thread];
    if (assay_examples[thread] != ~0u && example < assay_all_examples[assay_option - 1]) INSERT(assay_all_examples, example, ~0ul);
}}

void main() {{
    const uint thread = gl_LocalInvocationID.x;
    for (uint index = thread; index < {counters}; index += gl_WorkGroupSize.x) assay_counters[index] = 0;
    assay_examples[thread] = ~0u;
    if (thread == 0) {{
        assay_worst_high = assay_worst_low = 0;
        assay_worst_row = ~0u;
    }}
    barrier();
    assay_begin();
    wants_examples = assay_option != 0;
    uint row = thread;
    for (; row < assay_rows; row += {at_once} * gl_WorkGroupSize.x) {{
        const uint low = assay_block + row;
        {skip}
    }}
    for (; row < assay_rows; row += {at_once} * gl_WorkGroupSize.x) {{
        const uint low = assay_block + row;
        {scan}
        for (; others != 0; others &= others - 1) classify(row + findLSB(others) * gl_WorkGroupSize.x);
    }}
    gather(thread);
}}
)";

std::string measures_of(const std::vector<Column>& outputs) {
    std::string text;
    for (size_t index = 0; index < outputs.size(); ++index) {
        const TypeInfo& type = info(outputs[index].type);
        for (unsigned first = 0; first < type.bits; first += type.element_bits()) {
            const std::string pair =
                fmt::format("assay_result_1_{0} >> {1} & {2}ul, assay_result_2_{0} >> {1} & {2}ul, {3}ul", index, first,
                            low_bits(type.element_bits()), ValueOrder(type.element).sign());
            const FloatFormat format = float_format(type.element);
            text += type.kind == ValueKind::floating ? fmt::format("measure_floats({}, {}ul, {}ul);\n", pair,
                                                                   format.max_number(), format.fraction_mask())
                                                     : fmt::format("measure_integers({});\n", pair);
        }
    }
    return text;
}

/// Leaves the loop if any of the rows differs.
std::string skip_of(const std::vector<Column>& outputs, unsigned rows_at_once) {
    std::string text = "uint mismatch = 0;\n";
    for (unsigned row = 0; row < rows_at_once; ++row) {
        text += fmt::format("assay_run(low ^ {}u);\n", row * sweep_group_size);
        for (size_t index = 0; index < outputs.size(); ++index) {
            for (unsigned shift = 0; shift < info(outputs[index].type).bits; shift += 32) {
                text +=
                    fmt::format("mismatch |= uint((assay_result_1_{0} ^ assay_result_2_{0}) >> {1});\n", index, shift);
            }
        }
    }
    return text + "if (mismatch != 0) break;";
}

/// Sets a bit of `others` for each row that needs to be classified.
std::string scan_of(const std::vector<Column>& outputs, unsigned rows_at_once) {
    const OrdinaryValues ordinary(outputs);
    const std::string_view word = word_type(outputs.front().type);
    std::string runs = "uint others = 0;\nbool any_differs = false;\n";
    std::string counts;
    for (unsigned row = 0; row < rows_at_once; ++row) {
        runs += fmt::format(
            "assay_run(low ^ {1}u);\nconst {2} x{0} = assay_result_1_0, y{0} = assay_result_2_0;\nbool differs{0} = "
            "false;\n",
            row, row * sweep_group_size, word);
        for (size_t index = 0; index < outputs.size(); ++index) {
            runs += fmt::format("differs{0} = any(bvec2(differs{0}, assay_result_1_{1} != assay_result_2_{1}));\n", row,
                                index);
        }
        runs += fmt::format("any_differs = any(bvec2(any_differs, differs{}));\n", row);
        counts += fmt::format(
            R"(const bool is_counted{0} = all(bvec4(differs{0}, is_settled, x{0} - y{0} + 1 <= 2, (x{0} & {1}({2}ul)) - {1}({3}ul) < {1}({4}ul)));
one_ulp_rows += uint(is_counted{0});
others |= differs{0} != is_counted{0} ? {5}u : 0u;
)",
            row, word, ordinary.magnitude_mask, ordinary.first, ordinary.count, 1U << row);
    }
    return fmt::format("{}if (any_differs) {{\n{}}}", runs, counts);
}

}  // namespace

SweepModule wrap_for_diff(const SweepSide& a, const SweepSide& b, const std::vector<Column>& outputs,
                          const Sweep& sweep, Tolerance tolerance, const ShaderOptions& options) {
    constexpr size_t longest_unrolled = 400;
    const unsigned rows_at_once =
        a.snippet.text().size() + b.snippet.text().size() > longest_unrolled || sweep.is_random() ? 1 : 8;
    static_assert(8 * sweep_group_size <= 1 << smallest_block_rows_log2);
    const std::string rest =
        fmt::format(diff_template, fmt::arg("counters", difference_classes * DiffCounts::bins),
                    fmt::arg("bins", DiffCounts::bins), fmt::arg("ulp", tolerance.ulp),
                    fmt::arg("any_nan", tolerance.any_nan), fmt::arg("any_zero", tolerance.any_zero),
                    fmt::arg("measures", measures_of(outputs)), fmt::arg("at_once", rows_at_once),
                    fmt::arg("skip", skip_of(outputs, rows_at_once)), fmt::arg("scan", scan_of(outputs, rows_at_once)));
    return SweepWriter(sweep, {a, b}).finish(rest, options);
}

}  // namespace assay::spirv
