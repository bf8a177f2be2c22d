#include <fmt/format.h>

#include <cmath>

#include "jobs/diff/host/host_diff.hpp"
#include "replay/fixtures.hpp"
#include "report/diff_document.hpp"
#include "support/text.hpp"

namespace assay::test {
namespace {

class HostDiff : public testing::Test {
protected:
    /// The function is f.
    Outcome diff(const std::string& snippet, const std::string& file, const std::string& source,
                 std::vector<std::string> more = {"--edges"}) const {
        more.insert(more.begin(),
                    {"diff", snippet, "--host",
                     folder.write(file, "#include <stdint.h>\n#include <stdlib.h>\n" + source) + ":f", "-d", "model"});
        return run_assay(more);
    }

    TemporaryFolder folder;
};

TEST_F(HostDiff, TakesEachFormInCAndCpp) {
    for (const std::string file : {"my code.c", "mine.cpp"}) {
        expect_outcome(diff("cvt.rn.f32.s32 d, a", file, "static float f(const int32_t a) { return a; }"), 0,
                       "same on");
        expect_outcome(
            diff("copysign.f32 d, a, b", file,
                 "uint32_t f(float a, uint32_t b) { return b << 1 >> 1 | (__builtin_signbit(a) ? 1u << 31 : 0); }",
                 {"--edges", "--nan", "any"}),
            0, "same on");
        expect_outcome(
            diff("setp.lt.u64 p, a, b; mul.lo.u64 d, a, b", file,
                 "void f(unsigned long long a, uint64_t b, int* p, uint64_t* d) { *p = a < b ? 256 : 0; *d = a * b; }"),
            0, "same on");
    }
    expect_outcome(
        diff("cvt.rn.f32.s32 d, a", "a.cpp", "double f(double a) { return 0; } float f(int a) noexcept { return a; }"),
        0, "same on");
}

TEST_F(HostDiff, TakesItsCompilerFromTheEnvironment) {
    const auto with = [&](const std::string& compiler) {
        return run_process({"env", "CC=" + compiler, program_path(), "diff", "not.b16 d, a", "--all", "-d", "model",
                            "--host", folder.write("a.c", "short f(short a) { return ~a; }") + ":f"});
    };
    EXPECT_EQ(with(find_program("cc").value() + " -g").status, 0);
    EXPECT_THAT(with("/nowhere/cc").output, HasSubstr("needs a C compiler"));
}

TEST_F(HostDiff, DoesNotFuseWhatTheUserWroteApart) {
    const std::string source = "float f(float a, float b, float c) { return a * b + c; }";
    expect_outcome(diff("mul.rn.f32 t, a, b; add.rn.f32 d, t, c", "a.c", source, {"--random", "9999", "--nan", "any"}),
                   0, "same on");
    expect_outcome(diff("fma.rn.f32 d, a, b, c", "a.c", source, {"--random", "9999", "--nan", "any"}), 1,
                   "different on");
}

TEST_F(HostDiff, CallsASharedLibrary) {
    const std::string source =
        folder.write("lib.c", "float typed(float a) { return -a; } unsigned bits(unsigned a) { return a ^ 1u << 31; }");
    ASSERT_EQ(run_process({"cc", "-shared", "-fPIC", source, "-o", folder.path("lib.so")}).status, 0);
    const auto call = [&](const std::string& function, const std::string& prototype) {
        return run_assay({"diff", "neg.f32 d, a", "--edges", "--nan", "any", "-d", "model", "--host",
                          folder.path("lib.so:" + function), "--prototype", prototype});
    };
    expect_outcome(call("typed", ""), 2, "add --prototype 'float typed(float)'");
    expect_outcome(call("typed", "float typed(float)"), 0, "same on");
    expect_outcome(call("bits", "uint32_t bits(uint32_t)"), 0, "same on");
    expect_outcome(call("absent", "float absent(float)"), 2, "no function named 'absent'");
}

TEST_F(HostDiff, FindsOneInputOfAll) {
    const std::string range = is_sanitized ? "a=0xdea00000:0xdeafffff" : "a=0:0xffffffff";
    const Outcome outcome = diff("not.b32 d, a", "a.c", "uint32_t f(uint32_t a) { return ~a ^ (a == 0xdeadbeef); }",
                                 {"--all", "--range", range, "--emit", "csv"});
    expect_outcome(outcome, 1, "different on 1 of");
    EXPECT_EQ(outcome.out, "a,d\n0xdeadbeef,0x21524110\n");
}

TEST_F(HostDiff, GroupsDifferencesIntoRanges) {
    const auto ranges = nlohmann::json::parse(
        diff("mov.b32 d, a", "a.c", "uint32_t f(uint32_t a) { return a + (a - 5003 < 90000) + 9 * (a == 777777); }",
             {"--all", "--range", "a=0:1000000", "--format", "json"})
            .out)["ranges"];
    ASSERT_EQ(ranges.size(), 2);
    EXPECT_EQ(
        fmt::format("{} {} {}", ranges[0]["from"]["a"].dump(), ranges[0]["to"]["a"].dump(), ranges[0]["count"].dump()),
        R"("0000138b" "0001731a" 90000)");
    EXPECT_EQ(ranges[1]["worst"]["ulp"], 9);
    expect_outcome(diff("shl.b32 d, a, b", "a.c", "uint32_t f(uint32_t a, uint32_t b) { return a << b % 32; }"), 1,
                   "00000020 (32) to ffffffff");
}

TEST_F(HostDiff, EmitsCasesThatCompile) {
    folder.write("cases.h",
                 diff("shl.b32 %d, int, b // \\", "a.c", "uint32_t f(uint32_t a, uint32_t b) { return a << b % 32; }",
                      {"--edges", "--emit", "c"})
                     .out);
    const std::string test = folder.write("test.c",
                                          "#include \"cases.h\"\nint main(void) { return assay_case_count < 2 || "
                                          "assay_cases[0].b < 32 || assay_cases[0].int_ == 0; }");
    const ProcessResult built = run_process({"cc", "-Wall", "-Werror", test, "-o", folder.path("test")});
    ASSERT_EQ(built.status, 0) << built.output;
    EXPECT_EQ(run_process({folder.path("test")}).status, 0);
}

TEST_F(HostDiff, SaysWhatIsWrongWithAFunction) {
    const auto with_body = [&](const std::string& body, const std::string& file = "a.c") {
        return diff("not.b32 d, a", file, "uint32_t f(uint32_t a) { if (a == 54321) { " + body + " } return ~a; }",
                    {"--all", "--range", "a=0:200000", "--timeout", "1"});
    };
    expect_outcome(with_body("*(volatile int*)0 = 0;"), 3, "crashed on a=0x0000d431");
    expect_outcome(with_body("volatile char room[999]; room[0] = f(a); return room[0];"), 3, "crashed on a=0x0000d431");
    expect_outcome(with_body("exit(0);"), 3, "crashed on a=0x0000d431");
    expect_outcome(with_body("throw 1;", "a.cpp"), 3, "crashed on a=0x0000d431");
    expect_outcome(with_body("for (volatile int always = 1; always;);"), 3, "hangs on a=0x0000d431");
    expect_outcome(with_body("syntax error"), 2, "does not compile");
    for (const std::string file : {"a.c", "a.cpp"}) {
        expect_outcome(diff("neg.f32 d, a", file, "float g(float a) { return a; }"), 2, "no function named 'f'");
        expect_outcome(diff("neg.f32 d, a", file, "double f(double a) { return a; }"), 2,
                       "wrong signature; declare it as float f(float)");
    }
}

// A compiler may move or merge such loads, as they have no effect that it must keep in order.
TEST_F(HostDiff, NamesTheInputOfACrashWhereverItIsInABatch) {
    for (const unsigned input : {4096, 4099, 4103, 5002}) {
        const std::string source = fmt::format(
            "uint32_t numbers[2] = {{1, 2}}; uint32_t f(uint32_t a) {{ return numbers[(uint64_t)(a == {}) << 45]; }}",
            input);
        expect_outcome(diff("not.b32 d, a", "a.c", source, {"--all", "--range", "a=0:5002"}), 3,
                       fmt::format("crashed on a={:#010x}", input));
    }
}

using HostPaths = OnEachDevice;

TEST_P(HostPaths, GiveTheSameFindings) {
    const Probe probe(device, Snippet("mul.wide.u32 d, a, b; setp.lt.u32 p, a, b"), {.timeout = Seconds(300)});
    const Reference nearly = [](const Rows& inputs, Rows& outputs) {
        for (size_t row = 0; row < inputs.size(); ++row) {
            outputs.set(row, 0, inputs.get(row, 0) * inputs.get(row, 1));
            outputs.set(row, 1, inputs.get(row, 0) <= inputs.get(row, 1) ? 1 : 0);
        }
    };
    const DiffInputs inputs(Sweep(probe.snippet().inputs(), {.ranges = {{"a", {0, 299}}, {"b", {100, 1099}}}}), {1, 2},
                            true);
    const auto findings_by = [&](SweepPath path) {
        Json json = document_as_json(DiffDocument::of(diff(probe, nearly, inputs, {.path = path}), {}, ""));
        EXPECT_EQ(json["path"], path == SweepPath::fused ? "fused" : "general");
        json.erase("path");
        return json;
    };
    const Json general = findings_by(SweepPath::general);
    EXPECT_EQ(general["different"], 300 - inputs.span()->first / 1000 - 1);
    EXPECT_EQ(findings_by(SweepPath::fused), general);
}

TEST_P(HostPaths, ReachTheLastOfAllInputs) {
    const Probe probe(device, Snippet("not.b32 d, a"));
    const Reference wrong_at_the_end = [](const Rows& inputs, Rows& outputs) {
        for (size_t row = 0; row < inputs.size(); ++row) {
            outputs.set(row, 0, std::max<uint64_t>(UINT32_MAX - inputs.get(row, 0), 1));
        }
    };
    const DiffInputs last(Sweep(probe.snippet().inputs(), {}), {4095, 4096}, true);
    const DiffReport report = diff(probe, wrong_at_the_end, last, {.path = SweepPath::fused}).report;
    EXPECT_EQ(report.different, 1);
    EXPECT_EQ(report.examples.at(0).index, UINT32_MAX);
}

ASSAY_ON_EACH_DEVICE(HostPaths);

}  // namespace
}  // namespace assay::test
