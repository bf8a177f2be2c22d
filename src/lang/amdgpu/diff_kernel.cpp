// The twin of number/difference.hpp and jobs/diff/tally.cpp. A group gathers its findings in LDS, and adds them to the
// buffers at the end.

#include "lang/amdgpu/sweep_writer.hpp"
#include "number/difference.hpp"

namespace assay::amdgpu {
namespace {

constexpr uint32_t counters = difference_classes * DiffCounts::bins;

// In LDS, after the counters. Each has 8 bytes.
constexpr uint32_t worst_ulp_address = 2 * sweep_group_size * sizeof(uint64_t);
constexpr uint32_t worst_row_address = worst_ulp_address + sizeof(uint64_t);
static_assert(counters <= 2 * sweep_group_size);

struct Measure {
    Word kind;
    Pair ulp;
};

class DiffKernel {
public:
    DiffKernel(const Probe& probe, const std::vector<Column>& outputs, const Sweep& sweep, Tolerance tolerance)
        : writer_(probe, sweep, "diff", 3), outputs_(outputs), tolerance_(tolerance) {}

    SweepModule write(const ProbedSide& a, const ProbedSide& b) {
        for (const uint32_t first : {0U, sweep_group_size}) {
            lanes_.access("ds_write_b64 {0}, {1}", counter_address(first), 0);
        }
        lanes_.access("ds_write_b64 {0}, {1}", worst_ulp_address, 0);
        lanes_.access("ds_write_b64 {0}, {1}", worst_row_address, UINT64_MAX);
        writer_.out.barrier();
        writer_.for_each_row([&](const Pair& row, const std::vector<Pair>& inputs) {
            const std::vector<Pair> x = writer_.evaluate(a, inputs);
            const std::vector<Pair> y = writer_.evaluate(b, inputs);
            Word differs;
            for (size_t index = 0; index < x.size(); ++index) {
                differs = lanes_.op("or_b32", {differs, lanes_.differ(x[index], y[index])});
            }
            lanes_.where(differs, [&] { record(row, measure(x, y)); });
        });
        gather();
        return writer_.finish(worst_row_address + sizeof(uint64_t));
    }

private:
    Word counter_address(uint32_t first) { return lanes_.op("add_lshl_u32", {first, writer_.thread, 3}); }

    Pair distance(const Pair& a, const Pair& b) { return lanes_.subtract(lanes_.max(a, b), lanes_.min(a, b)); }

    Word unless_tolerated(const Word& kind, const Pair& ulp) {
        return lanes_.select(lanes_.less(tolerance_.ulp, ulp), kind, class_code(DifferenceClass::tolerated));
    }

    Measure measure_floats(const Pair& x, const Pair& y, FloatFormat format) {
        using enum DifferenceClass;
        const Pair m = lanes_.bits_and(x, format.magnitude_mask());
        const Pair n = lanes_.bits_and(y, format.magnitude_mask());
        const Pair ulp = lanes_.select_pair(lanes_.less(format.magnitude_mask(), lanes_.bits_xor(x, y)),
                                            lanes_.add(m, n), distance(m, n));
        const Word has_subnormal =
            lanes_.less(lanes_.min(lanes_.subtract(m, 1), lanes_.subtract(n, 1)), format.fraction_mask());
        const Word has_nan = lanes_.less(format.max_number(), lanes_.max(m, n));
        const Word both_are_nan = lanes_.less(format.max_number(), lanes_.min(m, n));

        Word kind = unless_tolerated(lanes_.select(has_subnormal, class_code(subnormal), class_code(value)), ulp);
        kind = lanes_.select(lanes_.differ(ulp, 0), kind, class_code(zero_sign, tolerance_.any_zero));
        kind = lanes_.select(has_nan, class_code(nan_or_number), kind);
        return {lanes_.select(both_are_nan, class_code(nan_bits, tolerance_.any_nan), kind),
                lanes_.select_pair(has_nan, 0, ulp)};
    }

    Measure measure_integers(const Pair& x, const Pair& y, ValueType type) {
        const uint64_t sign = ValueOrder(type).sign();
        const Pair ulp = distance(lanes_.bits_xor(x, sign), lanes_.bits_xor(y, sign));
        return {unless_tolerated(class_code(DifferenceClass::value), ulp), ulp};
    }

    /// The worst of all the elements of all the outputs.
    Measure measure(const std::vector<Pair>& a, const std::vector<Pair>& b) {
        Measure worst;
        for (size_t index = 0; index < outputs_.size(); ++index) {
            const TypeInfo& type = info(outputs_[index].type);
            for (unsigned first = 0; first < type.bits; first += type.element_bits()) {
                const Pair x = lanes_.bits_and(lanes_.shift_right(a[index], first), low_bits(type.element_bits()));
                const Pair y = lanes_.bits_and(lanes_.shift_right(b[index], first), low_bits(type.element_bits()));
                const Measure one = type.kind == ValueKind::floating ? measure_floats(x, y, float_format(type.element))
                                                                     : measure_integers(x, y, type.element);
                worst = {lanes_.op("max_u32", {worst.kind, lanes_.op("and_b32", {lanes_.differ(x, y), one.kind})}),
                         lanes_.max(worst.ulp, one.ulp)};
            }
        }
        return worst;
    }

    /// The twin of `ulp_bin`. A count of leading zeros is all ones for 0.
    Word bin_of(const Pair& ulp) {
        const Pair below = lanes_.subtract(ulp, 1);
        const Word low_zeros =
            lanes_.op("add_nc_u32", {32, lanes_.op("min_u32", {32, lanes_.op("ffbh_u32", {below.low})})});
        const Word zeros = lanes_.op("min_u32", {lanes_.op("ffbh_u32", {below.high}), low_zeros});
        return lanes_.select(lanes_.differ(ulp, 0), lanes_.op("sub_nc_u32", {64, zeros}), DiffCounts::bins - 1);
    }

    void record(const Pair& row, const Measure& found) {
        const Word counter = lanes_.op("mad_u32_u24", {found.kind, DiffCounts::bins, bin_of(found.ulp)});
        lanes_.access("ds_add_u32 {0}, {2}", lanes_.op("lshlrev_b32", {3, counter}), 1);
        lanes_.where(lanes_.less(own_worst_ulp_, found.ulp), [&] {
            lanes_.assign(own_worst_ulp_, found.ulp);
            lanes_.assign(own_worst_row_, row);
        });
        lanes_.where(lanes_.op("and_b32", {wants_examples_, lanes_.differ(found.kind, 0)}),
                     [&] { insert_example(row); });
    }

    /// Sorted insertion without a lock: each slot keeps the smaller number, and the larger is carried to the next.
    void insert_example(const Pair& row) {
        constexpr uint32_t list = offsetof(DiffCounts, examples);
        const Word last_slot = lanes_.op("lshl_add_u32", {option_, 3, list - static_cast<uint32_t>(sizeof(uint64_t))});
        lanes_.assign(wants_examples_,
                      lanes_.less(row, lanes_.access("global_load_dwordx2 {3}, {0}, s[50:51]", last_slot)));
        lanes_.where(wants_examples_, [&] {
            const Word slot = lanes_.variable(list);
            const Pair carried = lanes_.variable_pair(row);
            lanes_.repeat(option_.text(), [&] {
                const std::string instruction =
                    "global_atomic_umin_x2 {3}, {0}, {1}, s[50:51] " + std::string(writer_.out.returning());
                lanes_.assign(carried, lanes_.max(carried, lanes_.access(instruction, slot, carried)));
                lanes_.assign(slot, lanes_.op("add_nc_u32", {static_cast<uint32_t>(sizeof(uint64_t)), slot}));
            });
        });
    }

    void gather() {
        lanes_.access("ds_max_u64 {0}, {1}", worst_ulp_address, own_worst_ulp_);
        writer_.out.barrier();
        const Pair worst = lanes_.access("ds_read_b64 {3}, {0}", worst_ulp_address);
        lanes_.access("ds_min_u64 {0}, {1}", worst_row_address,
                      lanes_.select_pair(lanes_.differ(worst, own_worst_ulp_), UINT64_MAX, own_worst_row_));
        writer_.out.barrier();
        lanes_.where(lanes_.less(writer_.thread, 1), [&] {
            const Word place = lanes_.op("mul_lo_u32", {writer_.block, static_cast<uint32_t>(sizeof(BlockWorst))});
            lanes_.access("global_store_dwordx2 {0}, {1}, s[52:53]", place, worst);
            lanes_.access("global_store_dwordx2 {0}, {1}, s[52:53] offset:8", place,
                          lanes_.access("ds_read_b64 {3}, {0}", worst_row_address));
        });
        for (const uint32_t first : {0U, sweep_group_size}) {
            const Word address = counter_address(first);
            const Pair count = lanes_.access("ds_read_b64 {3}, {0}", address);
            lanes_.where(lanes_.differ(count, 0),
                         [&] { lanes_.access("global_atomic_add_x2 {0}, {1}, s[50:51]", address, count); });
        }
    }

    SweepWriter writer_;
    Lanes& lanes_ = writer_.lanes;
    const std::vector<Column>& outputs_;
    Tolerance tolerance_;
    const Word option_ = Word::named("s59");
    const Word wants_examples_ = lanes_.differ(option_, 0);
    const Pair own_worst_ulp_ = lanes_.variable_pair(0);
    const Pair own_worst_row_ = lanes_.variable_pair(0);
};

}  // namespace

SweepModule wrap_for_diff(const ProbedSide& a, const ProbedSide& b, const std::vector<Column>& outputs,
                          const Sweep& sweep, Tolerance tolerance) {
    return DiffKernel(a.probe, outputs, sweep, tolerance).write(a, b);
}

}  // namespace assay::amdgpu
