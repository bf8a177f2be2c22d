#include "lang/ptx/digest_kernel.hpp"

#include "number/digest.hpp"

namespace assay::ptx {

SweepModule wrap_for_digest(const Snippet& snippet, const Sweep& sweep, const DeviceInfo& device) {
    const SweepSide side = SweepSide::whole(snippet);
    SweepWriter out(device, "digest", {"settings", "digests"}, sweep);
    out.declare_results(side, 0);
    out.add(R"(.shared .align 8 .b64 $_total;
               .reg .b64 %_sum;
               .reg .b32 %_word<2>;
               st.shared.b64 [$_total], 0;
               barrier.sync 0;
               mov.b64 %_sum, 0;
               $_next:
               xor.b32 %_low, %_block, %_cursor;)");
    out.generate();
    out.evaluate(side, 0);
    uint32_t word = 0;
    for (size_t output = 0; output < snippet.outputs().size(); ++output) {
        const bool is_wide = word_bits(snippet.outputs()[output].type) == 64;
        out.add("mov.{}, %_a{};", is_wide ? "b64 {%_word0, %_word1}" : "b32 %_word0", output);
        for (int half = 0; half < (is_wide ? 2 : 1); ++half) {
            out.add("mad.lo.u32 %_t, %_high, {}, {};\nxor.b32 %_t, %_t, %_low;", golden_step, digest_salt(word++, 0));
            out.mix("%_t");
            out.add("or.b32 %_t, %_t, 1;\nmad.wide.u32 %_sum, %_word{}, %_t, %_sum;", half);
        }
    }
    out.add(R"(add.u32 %_cursor, %_cursor, {};
               setp.ne.u32 %_p, %_cursor, %_stop;
               @%_p bra $_next;)",
            sweep_group_size);
    // Shared memory has no 64-bit adder, so each warp adds up its own first.
    for (int distance = 16; distance > 0; distance /= 2) {
        out.add(R"(mov.b64 {{%_word0, %_word1}}, %_sum;
                   shfl.sync.bfly.b32 %_word0, %_word0, {0}, 31, -1;
                   shfl.sync.bfly.b32 %_word1, %_word1, {0}, 31, -1;
                   mov.b64 %_wide, {{%_word0, %_word1}};
                   add.u64 %_sum, %_sum, %_wide;)",
                distance);
    }
    out.add(R"(and.b32 %_t, %_thread, 31;
               setp.eq.u32 %_p, %_t, 0;
               @%_p red.shared.add.u64 [$_total], %_sum;
               barrier.sync 0;
               ld.shared.u64 %_sum, [$_total];
               mov.u32 %_t, %ctaid.x;
               mad.wide.u32 %_address, %_t, 8, %_digests;
               setp.eq.u32 %_p, %_thread, 0;
               @%_p st.global.u64 [%_address], %_sum;)");
    return out.finish_sweep();
}

}  // namespace assay::ptx
