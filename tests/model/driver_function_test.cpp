// What kernels ask of the driver: the heap, assertions and clocks. driver_recording_test.cpp has printf's formats.

#include <fmt/format.h>

#include "assay/runtime.hpp"
#include "harness.hpp"
#include "model/kernel_text.hpp"

namespace assay::test {
namespace {

std::string with_driver_functions(const std::string& body) {
    std::string code = kernel_with(".reg .b64 block;" + body, "sm_90");
    return code.insert(code.find(".visible"), R"(
        .extern .func (.param .b64 result) malloc(.param .b64 size);
        .extern .func free(.param .b64 address);
        .extern .func (.param .b32 result) vprintf(.param .b64 format, .param .b64 arguments);
        .extern .func __assertfail(.param .b64 text, .param .b64 file, .param .b32 line, .param .b64 name, .param .b64 size);
        .global .b8 percent_d[4] = {37, 100, 32, 0}; .global .b8 letter_a[2] = {97, 0}; .global .b8 letter_b[2] = {98, 0};
        )");
}

std::string allocation_of(uint64_t bytes) {
    return fmt::format(R"({{ .param .b64 size; .param .b64 result; st.param.b64 [size], {};
        call.uni (result), malloc, (size); ld.param.b64 block, [result]; }})",
                       bytes);
}

const std::string release_of_block =
    "{ .param .b64 address; st.param.b64 [address], block; call.uni free, (address); }";

class DriverFunctions : public OnEachDevice {};
ASSAY_ON_EACH_HOPPER(DriverFunctions);

TEST_P(DriverFunctions, EachThreadGetsABlockOfItsOwn) {
    const std::string body = allocation_of(20) + R"(mad.lo.u32 y, group, 64, x; st.u32 [block+16], y; bar.sync 0;
        ld.volatile.u32 y, [block+16]; red.global.add.u32 [at], y; cvt.u32.u64 y, block; and.b32 y, y, 15;
        red.global.or.b32 [at+4], y;)" +
                             release_of_block;
    EXPECT_THAT(words_after(*device, with_driver_functions(body), {{4}, {64}}, 2), ElementsAre(255 * 256 / 2, 0));
}

TEST_P(DriverFunctions, TheHeapHasUnderEightMebibytes) {
    const auto fits = [&](uint64_t bytes) {
        const std::string once =
            allocation_of(bytes) + "setp.ne.u64 again, block, 0; @again red.global.add.u32 [at], 1;" + release_of_block;
        return words_after(*device, with_driver_functions(once + once), {}).front();
    };
    EXPECT_THAT((Bits{fits(0), fits(7 << 20), fits(8 << 20), fits(uint64_t{1} << 30)}), ElementsAre(2, 2, 0, 0));
}

TEST_P(DriverFunctions, ABlockLastsFromLaunchToLaunchOfARuntime) {
    const Runtime runtime =
        open_runtime(GetParam() == "hopper" ? "cuda" : (GetParam() == "ptx" ? "model:ptx" : "model"));
    const DeviceMemory memory = runtime.allocate(sizeof(uint64_t));
    for (const std::string& body :
         {allocation_of(8) + "st.u64 [block], 77; st.global.u64 [at], block;",
          "ld.global.u64 block, [at]; ld.u64 own, [block]; st.global.u64 [at], own;" + release_of_block}) {
        runtime.default_stream().launch(runtime.kernel(Module(with_driver_functions(body)), "k"), {}, memory);
    }
    uint64_t value = 0;
    runtime.copy(&value, memory, sizeof value);
    EXPECT_EQ(value, 77U);
}

TEST_P(DriverFunctions, ClocksCountUpAndSleepTakesTime) {
    const std::string body = R"(.reg .b64 t<4>; mov.u64 t0, %clock64; mov.u64 t1, %globaltimer; mov.u32 x, %clock;
        next: nanosleep.u32 500000; add.u32 round, round, 1; setp.lt.u32 again, round, 20; @again bra next;
        mov.u32 y, %clock; mov.u64 t2, %globaltimer; mov.u64 t3, %clock64; sub.u64 t2, t2, t1;
        setp.gt.u64 again, t3, t0; setp.ne.and.u32 again, x, y, again; setp.gt.and.u64 again, t2, 1000000, again;
        @again st.global.u32 [at], 1;)";
    EXPECT_THAT(words_after(*device, kernel_with(body), {}), ElementsAre(1));
}

class ModelledDriver : public OnEachDevice {
protected:
    [[nodiscard]] std::string failure(const std::string& body, const LaunchShape& shape = {}) const {
        return failure_of([&] { words_after(*device, with_driver_functions(body), shape); });
    }
};

ASSAY_ON_BOTH_MODELS(ModelledDriver);

TEST_P(ModelledDriver, MisuseOfTheHeapIsAFault) {
    EXPECT_THAT(failure(allocation_of(20) + "st.u32 [block+20], 1;"),
                fails(3, "past the end of the buffer of 20 bytes"));
    EXPECT_THAT(failure(allocation_of(20) + release_of_block + "st.u32 [block], 1;"), fails(3, "freed"));
    EXPECT_THAT(failure(allocation_of(20) + release_of_block + release_of_block),
                fails(3, "frees address", "freed before"));
}

TEST_P(ModelledDriver, GroupsPrintInTheirOrder) {
    const std::string body = R"(@!first exit; .local .align 8 .b32 number; st.local.b32 [number], group;
        { .param .b64 format; .param .b64 arguments; .param .b32 result; cvta.global.u64 own, percent_d; cvta.local.u64 block, number;
          st.param.b64 [format], own; st.param.b64 [arguments], block; call.uni (result), vprintf, (format, arguments); })";
    testing::internal::CaptureStderr();
    const std::string outcome = failure(body, {{300}, {1024}});
    EXPECT_EQ(testing::internal::GetCapturedStderr(),
              fmt::format("{} ", fmt::join(tabulate(300, std::identity()), " ")));
    EXPECT_EQ(outcome, "no error");
}

/// The lines are as an H200's driver wrote them.
TEST_P(ModelledDriver, AFailedAssertionPrintsTheDriversLine) {
    const std::string body =
        R"(setp.lt.u32 again, x, 2; @again exit; mov.u32 y, %ctaid.y; setp.eq.u32 again, y, 0; @again exit;
        { .param .b64 text; .param .b64 file; .param .b32 line; .param .b64 name; .param .b64 size;
          cvta.global.u64 own, letter_a; cvta.global.u64 block, letter_b; st.param.b64 [text], own; st.param.b64 [file], block;
          st.param.b32 [line], 34; st.param.b64 [name], block; st.param.b64 [size], 1;
          call.uni __assertfail, (text, file, line, name, size); })";
    testing::internal::CaptureStderr();
    const std::string outcome = failure(body, {{1, 2}, {4}});
    EXPECT_EQ(testing::internal::GetCapturedStderr(),
              "b:34: b: block: [0,1,0], thread: [2,0,0] Assertion `a` failed.\n"
              "b:34: b: block: [0,1,0], thread: [3,0,0] Assertion `a` failed.\n");
    EXPECT_THAT(outcome, fails(3, "thread 2 of group 1 fails the assertion 'a' at b:34"));
}

TEST_P(ModelledDriver, AClockIsTheSameInEachRunAndNotTheChips) {
    for (const char* code : {"mov.u32 d, %clock", "mov.u64 d, %clock64", "mov.u64 d, %globaltimer"}) {
        EXPECT_EQ(by_thread(device, fmt::format("{}; mov.b32 e, a", code), 5000),
                  by_thread(device, fmt::format("{}; mov.b32 e, a", code), 5000));
        const Receipt receipt = Probe(device, Snippet(code)).receipt();
        EXPECT_EQ(receipt.verification, Verification::approximate);
        EXPECT_THAT(receipt.warnings, ElementsAre(HasSubstr("not the chip's")));
    }
}

}  // namespace
}  // namespace assay::test
