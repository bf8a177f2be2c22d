#include "lang/spirv/sweep_writer.hpp"
#include "number/digest.hpp"

namespace assay::spirv {

SweepModule wrap_for_digest(const Snippet& snippet, const Sweep& sweep, const ShaderOptions& options) {
    std::string terms;
    uint32_t word = 0;
    for (size_t output = 0; output < snippet.outputs().size(); ++output) {
        for (unsigned first = 0; first < info(snippet.outputs()[output].type).bits; first += 32) {
            terms += fmt::format(
                "sum += uint64_t(uint(assay_result_1_{} >> {})) * (assay_mix(low ^ assay_high * {}u + {}u) | 1);\n",
                output, first, golden_step, digest_salt(word++, 0));
        }
    }
    const std::string rest = fmt::format(R"(
layout(binding = 1) writeonly buffer assay_results {{ uint64_t assay_digests[]; }};
shared uint64_t assay_sums[gl_WorkGroupSize.x];

void main() {{
    const uint thread = gl_LocalInvocationID.x;
    assay_begin();
    uint64_t sum = 0;
    for (uint row = thread; row < assay_rows; row += gl_WorkGroupSize.x) {{
        const uint low = assay_block + row;
        assay_run(low);
        {}
    }}
    assay_sums[thread] = sum;
    for (uint distance = gl_WorkGroupSize.x / 2; distance != 0; distance /= 2) {{
        barrier();
        if (thread < distance) assay_sums[thread] += assay_sums[thread + distance];
    }}
    if (thread == 0) assay_digests[gl_WorkGroupID.x] = assay_sums[0];
}}
)",
                                         terms);
    return SweepWriter(sweep, {SweepSide::whole(snippet)}).finish(rest, options);
}

}  // namespace assay::spirv
