// The twin of number/digest.cpp.

#include "lang/amdgpu/sweep_writer.hpp"
#include "number/digest.hpp"
#include "support/bits.hpp"

namespace assay::amdgpu {

SweepModule wrap_for_digest(const Probe& probe, const Sweep& sweep) {
    SweepWriter writer(probe, sweep, "digest", 2);
    Lanes& lanes = writer.lanes;
    const SweepSide side = SweepSide::whole(probe.snippet());
    const Word total;  // Its address in LDS.
    const Pair sum = lanes.variable_pair(0);
    lanes.access("ds_write_b64 {0}, {1}", total, 0);
    writer.out.barrier();

    writer.for_each_row([&](const Pair& row, const std::vector<Pair>& inputs) {
        const std::vector<Pair> outputs = writer.evaluate({probe, side}, inputs);
        const Word salt_step = lanes.op("mul_lo_u32", {row.high, golden_step});
        uint32_t number = 0;
        for (size_t index = 0; index < outputs.size(); ++index) {
            for (unsigned half = 0; half < divide_up(info(probe.snippet().outputs()[index].type).bits, 32); ++half) {
                const Word salt = lanes.op("add_nc_u32", {digest_salt(number++, 0), salt_step});
                const Word weight = lanes.op("or_b32", {1, lanes.mix(lanes.op("xor_b32", {salt, row.low}))});
                lanes.assign(
                    sum, lanes.add(sum, lanes.product(half == 0 ? outputs[index].low : outputs[index].high, weight)));
            }
        }
    });

    lanes.access("ds_add_u64 {0}, {1}", total, sum);
    writer.out.barrier();
    lanes.where(lanes.less(writer.thread, 1), [&] {
        lanes.access("global_store_dwordx2 {0}, {1}, s[50:51]", lanes.op("lshlrev_b32", {3, writer.block}),
                     lanes.access("ds_read_b64 {3}, {0}", total));
    });
    return writer.finish(sizeof(uint64_t));
}

}  // namespace assay::amdgpu
