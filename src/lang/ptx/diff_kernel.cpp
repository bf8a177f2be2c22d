// The twin of number/difference.hpp and jobs/diff/tally.cpp.
//
// A warp scans its rows, several at a time, as cheaply as a bare count would. From its first difference on it runs
// a second loop that classifies each row, with short cuts for the commonest differences: one ulp between ordinary
// numbers, and a run of rows that differ alike. A group gathers its findings in shared memory and adds them to the
// buffers at the end.

#include "lang/ptx/diff_kernel.hpp"

#include <cstddef>

#include "number/difference.hpp"

namespace assay::ptx {
namespace {

constexpr size_t counters = difference_classes * DiffCounts::bins;
constexpr size_t counters_per_thread = divide_up(counters, sweep_group_size);

class DiffKernel {
public:
    DiffKernel(const SweepSide& a, const SweepSide& b, const std::vector<Column>& outputs, const Sweep& sweep,
               Tolerance tolerance, const DeviceInfo& device)
        : a_(a),
          b_(b),
          outputs_(outputs),
          sweep_(sweep),
          tolerance_(tolerance),
          out_(device, "diff", {"settings", "counts", "worsts"}, sweep) {}

    SweepModule write() {
        begin();
        scan_loop();
        classifying_loop();
        gather();
        return out_.finish_sweep();
    }

private:
    void begin() {
        out_.declare_results(a_, 0);
        out_.declare_results(b_, 1);
        out_.add(R"(.shared .align 4 .b32 $_counters[{}];
                    .shared .align 4 .b32 $_examples[{}];
                    .shared .align 8 .b64 $_worst_ulp;
                    .shared .align 4 .b32 $_worst_row;
                    .reg .b32 %_class, %_kind, %_one_ulp_rows, %_own_worst_row, %_slot, %_place, %_list;
                    .reg .b32 %_x32, %_y32, %_m32, %_n32, %_d32;
                    .reg .b64 %_x64, %_y64, %_m64, %_n64, %_d64, %_ulp, %_own_worst_ulp;
                    .reg .pred %_differs, %_wants_examples, %_settled, %_x_nan, %_y_nan;
                    mov.b32 %_one_ulp_rows, 0;
                    mov.b32 %_own_worst_row, 0;
                    mov.b64 %_own_worst_ulp, 0;
                    setp.ne.u32 %_wants_examples, %_option, 0;
                    mov.pred %_settled, 0;
                    st.shared.b64 [$_worst_ulp], 0;
                    st.shared.b32 [$_worst_row], -1;)",
                 counters_per_thread * sweep_group_size, sweep_group_size);
        shared_word("$_examples", "%_thread");
        out_.add("st.shared.b32 [%_place], -1;");
        shared_word("$_counters", "%_thread");
        for (size_t part = 0; part < counters_per_thread; ++part) {
            out_.add("st.shared.b32 [%_place + {}], 0;", part * sweep_group_size * 4);
        }
        if (counts_runs()) {
            out_.add(R"(.reg .b32 %_run_rows, %_run_place, %_run_least, %_run_most, %_run_offset;
                        .reg .b32 %_run_a, %_run_b, %_run_a_bits, %_run_b_bits, %_run_a_factor, %_run_b_factor;)");
            for (const char* const name :
                 {"rows", "place", "most", "offset", "a", "b", "a_bits", "b_bits", "a_factor", "b_factor"}) {
                out_.add("mov.b32 %_run_{}, 0;", name);
            }
            out_.add("mov.b32 %_run_least, 1;");
        }
        out_.add("barrier.sync 0;");
    }

    [[nodiscard]] bool has_short_sides() const {
        constexpr size_t most_instructions = 24;
        return a_.snippet.parsed().instructions + b_.snippet.parsed().instructions <= most_instructions;
    }

    /// A run's registers would leave room for fewer warps, which short sides cannot spare.
    [[nodiscard]] bool counts_runs() const {
        const TypeInfo& type = info(outputs_.front().type);
        return !has_short_sides() && outputs_.size() == 1 && type.kind == ValueKind::floating && type.elements == 1 &&
               type.bits == 32;
    }

    void shared_word(std::string_view array, std::string_view index) {
        out_.add("mov.u32 %_place, {};\nmad.lo.u32 %_place, {}, 4, %_place;", array, index);
    }

    /// Sets %_differs if any output of the row at %_low differs.
    void compare_row() {
        out_.generate();
        out_.evaluate(a_, 0);
        out_.evaluate(b_, 1);
        for (size_t index = 0; index < outputs_.size(); ++index) {
            out_.add("setp.ne.or.b{0} %_differs, %_a{1}, %_b{1}, %_differs;", word_bits(outputs_[index].type), index);
        }
    }

    void scan_loop() {
        const uint32_t rows_at_once = has_short_sides() && !sweep_.is_random() ? 8 : 1;
        static_assert(8 * sweep_group_size <= 1 << smallest_block_rows_log2);

        // With a sum here, ptxas folds each row's xor into the one that hides the input.
        out_.add(".reg .b32 %_scanned;\n$_scan:\nmov.pred %_differs, 0;\nadd.u32 %_scanned, %_block, %_cursor;");
        for (uint32_t row = 0; row < rows_at_once; ++row) {
            out_.add("xor.b32 %_low, %_scanned, {};", row * sweep_group_size);
            compare_row();
        }
        out_.add(R"(vote.sync.any.pred %_differs, %_differs, -1;
                    @%_differs bra $_classify;
                    add.u32 %_cursor, %_cursor, {};
                    setp.ne.u32 %_p, %_cursor, %_stop;
                    @%_p bra $_scan;
                    bra $_gather;)",
                 rows_at_once * sweep_group_size);
    }

    void classifying_loop() {
        out_.add("$_classify:\nmov.pred %_differs, 0;\nxor.b32 %_low, %_block, %_cursor;");
        compare_row();
        count_one_ulp_quickly();
        if (counts_runs()) {
            count_in_run();
        }
        out_.add("@!%_differs bra $_next;\nmov.b32 %_class, 0;\nmov.b64 %_ulp, 0;");
        for (size_t index = 0; index < outputs_.size(); ++index) {
            for (unsigned element = 0; element < info(outputs_[index].type).elements; ++element) {
                measure_element(index, element);
            }
        }
        record_difference();
        if (counts_runs()) {
            start_run();
        }
        out_.add(R"($_next:
                    add.u32 %_cursor, %_cursor, {};
                    setp.ne.u32 %_p, %_cursor, %_stop;
                    @%_p bra $_classify;)",
                 sweep_group_size);
    }

    /// Once a thread is settled, such a row can be neither an example nor its worst.
    void count_one_ulp_quickly() {
        const OrdinaryValues ordinary(outputs_);
        if (ordinary.count == 0) {
            return;
        }
        out_.add(R"(sub.u{0} %_d{0}, %_a0, %_b0;
                    add.u{0} %_d{0}, %_d{0}, 1;
                    and.b{0} %_m{0}, %_a0, {1};
                    sub.u{0} %_m{0}, %_m{0}, {2};
                    setp.le.and.u{0} %_p, %_d{0}, 2, %_settled;
                    setp.lt.and.u{0} %_p, %_m{0}, {3}, %_p;
                    and.pred %_p, %_p, %_differs;
                    @%_p add.u32 %_one_ulp_rows, %_one_ulp_rows, 1;
                    xor.pred %_differs, %_differs, %_p;)",
                 word_bits(outputs_.front().type), ordinary.magnitude_mask, ordinary.first, ordinary.count);
    }

    /// A run's rows have one counter. Each side keeps its sign and exponent, so the distance is linear in their bits.
    void count_in_run() {
        out_.add(R"(@!%_differs bra $_next;
                    xor.b32 %_m32, %_a0, %_run_a;
                    xor.b32 %_n32, %_b0, %_run_b;
                    and.b32 %_m32, %_m32, %_run_a_bits;
                    and.b32 %_n32, %_n32, %_run_b_bits;
                    or.b32 %_m32, %_m32, %_n32;
                    mad.lo.u32 %_d32, %_a0, %_run_a_factor, %_run_offset;
                    mad.lo.u32 %_d32, %_b0, %_run_b_factor, %_d32;
                    setp.eq.b32 %_p, %_m32, 0;
                    setp.ge.and.u32 %_p, %_d32, %_run_least, %_p;
                    setp.le.and.u32 %_p, %_d32, %_run_most, %_p;
                    @%_p add.u32 %_run_rows, %_run_rows, 1;
                    cvt.u64.u32 %_wide, %_d32;
                    setp.gt.and.u64 %_q, %_wide, %_own_worst_ulp, %_p;
                    @%_q mov.b64 %_own_worst_ulp, %_wide;
                    @%_q mov.b32 %_own_worst_row, %_cursor;
                    not.pred %_differs, %_p;)");
    }

    void end_run() { out_.add("setp.ne.u32 %_p, %_run_rows, 0;\n@%_p red.shared.add.u32 [%_run_place], %_run_rows;"); }

    /// After a row whose distance is %_d32, and whose counter's number is %_t. Small distances are mostly noise, which
    /// makes no runs. Nor may a run hide an example.
    void start_run() {
        constexpr uint32_t largest_noise = 16;
        const FloatFormat format = float_format(outputs_.front().type);
        out_.add(R"(sub.u32 %_m32, %_d32, 1;
                    setp.ne.and.u32 %_p, %_class, 0, %_wants_examples;
                    setp.lt.or.u32 %_p, %_m32, {}, %_p;
                    @%_p bra $_next;)",
                 largest_noise);
        end_run();
        shared_word("$_counters", "%_t");
        for (const char side : {'a', 'b'}) {
            out_.add(R"(mov.b32 %_run_{0}, %_{0}0;
                        and.b32 %_n32, %_{0}0, {1};
                        sub.u32 %_n32, %_n32, {2};
                        setp.le.u32 %_p, %_n32, {3};
                        selp.b32 %_run_{0}_bits, {4}, -1, %_p;)",
                     side, format.magnitude_mask(), format.min_normal(), format.max_finite() - format.min_normal(),
                     format.sign_bit() | format.infinity());
        }
        out_.add(R"(mov.b32 %_run_place, %_place;
                    mov.b32 %_run_rows, 0;
                    setp.gt.u32 %_p, %_a0, %_b0;
                    selp.b32 %_run_a_factor, 1, -1, %_p;
                    selp.b32 %_run_b_factor, -1, 1, %_p;
                    xor.b32 %_n32, %_a0, %_b0;
                    setp.lt.s32 %_p, %_n32, 0;
                    @%_p mov.b32 %_run_a_factor, 1;
                    @%_p mov.b32 %_run_b_factor, 1;
                    clz.b32 %_n32, %_m32;
                    shr.u32 %_run_least, 0x80000000, %_n32;
                    add.u32 %_run_most, %_run_least, %_run_least;
                    sub.u32 %_run_most, %_run_most, 1;
                    min.u32 %_run_most, %_run_most, {1};
                    add.u32 %_run_most, %_run_most, 1;
                    add.u32 %_run_least, %_run_least, 1;
                    setp.le.u32 %_p, %_d32, {0};
                    @%_p min.u32 %_run_most, %_run_most, {0};
                    @!%_p max.u32 %_run_least, %_run_least, {2};
                    setp.eq.u32 %_p, %_d32, 0;
                    @%_p mov.b32 %_run_a_factor, 0;
                    @%_p mov.b32 %_run_b_factor, 0;
                    @%_p mov.b32 %_run_least, 0;
                    mul.lo.u32 %_n32, %_a0, %_run_a_factor;
                    mad.lo.u32 %_n32, %_b0, %_run_b_factor, %_n32;
                    sub.u32 %_run_offset, %_d32, %_n32;)",
                 std::min<uint64_t>(tolerance_.ulp, UINT32_MAX), 2 * format.infinity() - 1,
                 std::min<uint64_t>(tolerance_.ulp, UINT32_MAX - 1) + 1);
    }

    /// Raises %_class and %_ulp to those of one element of an output.
    void measure_element(size_t index, unsigned element) {
        const TypeInfo& type = info(outputs_[index].type);
        const unsigned bits = word_bits(outputs_[index].type);
        out_.add(R"(shr.b{0} %_x{0}, %_a{1}, {2};
                    shr.b{0} %_y{0}, %_b{1}, {2};
                    and.b{0} %_x{0}, %_x{0}, {3};
                    and.b{0} %_y{0}, %_y{0}, {3};)",
                 bits, index, element * type.element_bits(), low_bits(type.element_bits()));
        if (type.kind == ValueKind::floating) {
            measure_floats(bits, float_format(type.element));
        } else {
            out_.add("xor.b{0} %_m{0}, %_x{0}, {1};\nxor.b{0} %_n{0}, %_y{0}, {1};", bits,
                     ValueOrder(type.element).sign());
            out_.add("sad.u{0} %_d{0}, %_m{0}, %_n{0}, 0;\nmov.b32 %_kind, {1};", bits,
                     class_code(DifferenceClass::value));
            apply_ulp_tolerance(bits);
        }
        out_.add(R"(setp.ne.b{0} %_p, %_x{0}, %_y{0};
                    @%_p max.u32 %_class, %_class, %_kind;
                    cvt.u64.u{0} %_wide, %_d{0};
                    max.u64 %_ulp, %_ulp, %_wide;)",
                 bits);
    }

    void apply_ulp_tolerance(unsigned bits) {
        out_.add("setp.le.u{0} %_p, %_d{0}, {1};\n@%_p mov.b32 %_kind, {2};", bits,
                 std::min(tolerance_.ulp, low_bits(bits)), class_code(DifferenceClass::tolerated));
    }

    void measure_floats(unsigned bits, FloatFormat format) {
        using enum DifferenceClass;
        out_.add(R"(and.b{0} %_m{0}, %_x{0}, {1};
                    and.b{0} %_n{0}, %_y{0}, {1};
                    setp.gt.u{0} %_x_nan, %_m{0}, {2};
                    setp.gt.u{0} %_y_nan, %_n{0}, {2};
                    xor.b{0} %_d{0}, %_x{0}, %_y{0};
                    setp.gt.u{0} %_p, %_d{0}, {1};
                    sad.u{0} %_d{0}, %_m{0}, %_n{0}, 0;
                    @%_p add.u{0} %_d{0}, %_m{0}, %_n{0};
                    sub.u{0} %_m{0}, %_m{0}, 1;
                    sub.u{0} %_n{0}, %_n{0}, 1;
                    min.u{0} %_m{0}, %_m{0}, %_n{0};
                    setp.lt.u{0} %_p, %_m{0}, {3};
                    selp.b32 %_kind, {4}, {5}, %_p;)",
                 bits, format.magnitude_mask(), format.max_number(), format.fraction_mask(), class_code(subnormal),
                 class_code(value));
        apply_ulp_tolerance(bits);
        out_.add(R"(setp.eq.u{0} %_p, %_d{0}, 0;
                    @%_p mov.b32 %_kind, {1};
                    or.pred %_p, %_x_nan, %_y_nan;
                    @%_p mov.b32 %_kind, {2};
                    @%_p mov.b{0} %_d{0}, 0;
                    and.pred %_p, %_x_nan, %_y_nan;
                    @%_p mov.b32 %_kind, {3};)",
                 bits, class_code(zero_sign, tolerance_.any_zero), class_code(nan_or_number),
                 class_code(nan_bits, tolerance_.any_nan));
    }

    /// Sorted insertion without a lock: each slot keeps the smaller number, and the larger is carried to the next.
    /// Inserts %_x{bits} in the list at `list`, unless the list is full of smaller ones, which clears %_p.
    void insert_example(std::string_view space, unsigned bits, std::string_view list) {
        const std::string_view place = bits == 64 ? "%_address" : "%_place";
        out_.add(R"(sub.u32 %_slot, %_option, 1;
                    mad.{multiply}.u32 {place}, %_slot, {bytes}, {list};
                    ld.volatile.{space}.u{bits} %_y{bits}, [{place}];
                    setp.lt.u{bits} %_p, %_x{bits}, %_y{bits};
                    @!%_p bra $_{space}_inserted;
                    mov.b32 %_slot, 0;
                    $_{space}_insert:
                    mad.{multiply}.u32 {place}, %_slot, {bytes}, {list};
                    atom.{space}.min.u{bits} %_y{bits}, [{place}], %_x{bits};
                    max.u{bits} %_x{bits}, %_x{bits}, %_y{bits};
                    add.u32 %_slot, %_slot, 1;
                    setp.lt.u32 %_q, %_slot, %_option;
                    setp.ne.and.b{bits} %_q, %_x{bits}, -1, %_q;
                    @%_q bra $_{space}_insert;
                    $_{space}_inserted:)",
                 fmt::arg("multiply", bits == 64 ? "wide" : "lo"), fmt::arg("place", place),
                 fmt::arg("bytes", bits / 8), fmt::arg("list", list), fmt::arg("space", space), fmt::arg("bits", bits));
    }

    void record_difference() {
        out_.add(R"(sub.u64 %_wide, %_ulp, 1;
                    clz.b64 %_t, %_wide;
                    sub.u32 %_t, 64, %_t;
                    setp.eq.u64 %_p, %_ulp, 0;
                    selp.b32 %_t, {}, %_t, %_p;
                    mad.lo.u32 %_t, %_class, {}, %_t;)",
                 DiffCounts::bins - 1, DiffCounts::bins);
        shared_word("$_counters", "%_t");
        out_.add(R"(red.shared.add.u32 [%_place], 1;
                    mov.u32 %_x32, %_cursor;
                    setp.gt.u64 %_p, %_ulp, %_own_worst_ulp;
                    @%_p mov.b64 %_own_worst_ulp, %_ulp;
                    @%_p mov.b32 %_own_worst_row, %_x32;
                    setp.ne.and.u32 %_p, %_class, 0, %_wants_examples;
                    @!%_p bra $_recorded;
                    mov.u32 %_list, $_examples;)");
        insert_example("shared", 32, "%_list");
        out_.add("mov.pred %_wants_examples, %_p;\n$_recorded:\nsetp.ne.u64 %_settled, %_own_worst_ulp, 0;");
        if (tolerance_.ulp == 0) {
            out_.add("@%_wants_examples mov.pred %_settled, 0;");
        }
    }

    void gather() {
        const size_t one_ulp_counter = class_code(DifferenceClass::value, tolerance_.ulp > 0) * DiffCounts::bins;
        out_.add("$_gather:");
        if (counts_runs()) {
            end_run();
        }
        out_.add(R"(setp.ne.u64 %_differs, %_own_worst_ulp, 0;
                    @%_differs red.shared.add.u32 [$_counters + {}], %_one_ulp_rows;
                    ld.volatile.shared.u64 %_ulp, [$_worst_ulp];
                    setp.gt.u64 %_p, %_own_worst_ulp, %_ulp;
                    @%_p red.shared.max.u64 [$_worst_ulp], %_own_worst_ulp;
                    barrier.sync 0;
                    ld.shared.u64 %_ulp, [$_worst_ulp];
                    setp.eq.and.u64 %_p, %_ulp, %_own_worst_ulp, %_differs;
                    @%_p red.shared.min.u32 [$_worst_row], %_own_worst_row;
                    barrier.sync 0;
                    ld.shared.u32 %_t, [$_worst_row];
                    mad.wide.u32 %_wide, %_t, 1, %_first;
                    mov.u32 %_t, %ctaid.x;
                    mad.wide.u32 %_address, %_t, {}, %_worsts;
                    setp.eq.u32 %_p, %_thread, 0;
                    @%_p st.global.v2.u64 [%_address], {{%_ulp, %_wide}};
                    mad.wide.u32 %_address, %_thread, 8, %_counts;)",
                 one_ulp_counter * 4, sizeof(BlockWorst));
        shared_word("$_counters", "%_thread");
        for (size_t first = 0; first < counters; first += sweep_group_size) {
            out_.add(R"(ld.shared.u32 %_t, [%_place + {}];
                        cvt.u64.u32 %_wide, %_t;
                        setp.ne.u32 %_p, %_t, 0;
                        @%_p red.global.add.u64 [%_address + {}], %_wide;)",
                     first * 4, first * 8);
        }
        shared_word("$_examples", "%_thread");
        out_.add(R"(ld.shared.u32 %_t, [%_place];
                    setp.eq.b32 %_p, %_t, -1;
                    @%_p bra $_global_inserted;
                    mad.wide.u32 %_x64, %_t, 1, %_first;
                    add.u64 %_counts, %_counts, {};)",
                 offsetof(DiffCounts, examples));
        insert_example("global", 64, "%_counts");
    }

    const SweepSide& a_;
    const SweepSide& b_;
    const std::vector<Column>& outputs_;
    const Sweep& sweep_;
    Tolerance tolerance_;
    SweepWriter out_;
};

}  // namespace

SweepModule wrap_for_diff(const SweepSide& a, const SweepSide& b, const std::vector<Column>& outputs,
                          const Sweep& sweep, Tolerance tolerance, const DeviceInfo& device) {
    return DiffKernel(a, b, outputs, sweep, tolerance, device).write();
}

}  // namespace assay::ptx
