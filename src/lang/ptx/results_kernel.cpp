#include "lang/ptx/results_kernel.hpp"

#include "number/columns.hpp"

namespace assay::ptx {

SweepModule wrap_for_results(const Snippet& snippet, const Sweep& sweep, const DeviceInfo& device) {
    const SweepSide side = SweepSide::whole(snippet);
    SweepWriter out(device, "results", {"settings", "results"}, sweep);
    out.declare_results(side, 0);
    out.add("$_next:\nxor.b32 %_low, %_block, %_cursor;");
    out.generate();
    out.evaluate(side, 0);
    out.add("sub.u32 %_t, %_option, 1;\nand.b32 %_t, %_t, %_low;");
    const std::vector<size_t> starts = column_starts(snippet.outputs());
    for (size_t output = 0; output < snippet.outputs().size(); ++output) {
        const unsigned bytes = info(snippet.outputs()[output].type).bytes();
        out.add(R"(mad.wide.u32 %_address, %_option, {}, %_results;
                   mad.wide.u32 %_address, %_t, {}, %_address;
                   st.global.b{} [%_address], %_a{};)",
                starts[output], bytes, 8 * bytes, output);
    }
    out.add(R"(add.u32 %_cursor, %_cursor, {};
               setp.ne.u32 %_p, %_cursor, %_stop;
               @%_p bra $_next;)",
            sweep_group_size);
    return out.finish_sweep();
}

}  // namespace assay::ptx
