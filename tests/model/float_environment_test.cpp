// A program that was built with -ffast-math starts with subnormals flushed.

#include "support/float_environment.hpp"
#include "harness.hpp"

#if defined(__x86_64__)
#include <xmmintrin.h>

namespace assay::test {
namespace {

TEST(Models, KeepSubnormalsWhereTheCallerFlushesThem) {
    constexpr unsigned flush_results_and_operands = 0x8040;
    const Probe ptx(try_device("model"), Snippet("add.f32 d, a, a"));
    const Probe rdna(try_device("gfx1036"), Snippet("v_add_f32 v10, v4, v4"));
    const DefaultFloatEnvironment restored_at_the_end;
    _mm_setcsr(_mm_getcsr() | flush_results_and_operands);
    EXPECT_THAT(first_outputs(ptx, {{1}}), ElementsAre(2));
    EXPECT_THAT(first_outputs(rdna, {{1}}), ElementsAre(2));
    EXPECT_EQ(_mm_getcsr() & flush_results_and_operands, flush_results_and_operands);
}

}  // namespace
}  // namespace assay::test
#endif
