#include <fmt/format.h>

#include "assay/diff.hpp"
#include "jobs/recording/digests.hpp"
#include "lang/spirv/tools.hpp"
#include "replay/fixtures.hpp"
#include "report/diff_report.hpp"

namespace assay::test {
namespace {

using Mode = SweepOptions::Mode;

class Shaders : public OnEachDevice {
protected:
    void expect_same_as_ptx(const std::string& shader, const std::string& ptx,
                            const std::vector<std::string>& more = {}) const {
        std::vector<std::string> arguments = {"diff", shader, ptx,      "--random",   "3000", "--nan",
                                              "any",  "-d",   "vulkan", "--device-b", "model"};
        arguments.insert(arguments.end(), more.begin(), more.end());
        expect_outcome(run_assay(arguments), 0, "same on 3,000");
    }

    const std::string adder = R"(#version 450
        layout(local_size_x = 2) in;
        layout(binding = 0) readonly buffer A { uint a[]; };
        layout(binding = 2) buffer D { uint d[]; };
        void main() { d[gl_GlobalInvocationID.x] += a[gl_GlobalInvocationID.x] + 100 * a.length(); })";
};

TEST_P(Shaders, TakeOperandsOfEachWidth) {
    expect_same_as_ptx("in int8_t a; out int16_t d; d = a;", "cvt.s16.s8 d, a");
    expect_same_as_ptx("in uint64_t a, b; in bool p; out uint64_t d; out bool q; d = p ? a * b : a; q = a < b;",
                       "mul.lo.u64 t, a, b; selp.b64 d, t, a, p; setp.lt.u64 q, a, b");
    expect_same_as_ptx("in double a, b; out double d; d = a + b;", "add.rn.f64 d, a, b",
                       {"--range", "a=1:9", "--range", "b=1:9"});
    expect_same_as_ptx("in float16_t a; out float d; d = a;", "cvt.f32.f16 d, a", {"--range", "a=0.001:inf"});
    expect_same_as_ptx("inout uint a; uint twice(uint x) { return 2 * x; } if (a < 9u) return; a = twice(a)",
                       "setp.ge.u32 p, a, 9; @p shl.b32 a, a, 1");
    expect_same_as_ptx("%t = OpISub %ushort %a %b; %d = OpExtInst %ushort %glsl UMin %t %ushort_300",
                       "sub.u16 t, a, b; min.u16 d, t, 300");
    expect_same_as_ptx("%p = OpSLessThan %bool %a %b; %d = OpLogicalAnd %bool %p %q", "setp.lt.and.s32 d, a, b, q");
}

TEST_P(Shaders, RoundTwiceUnlessTheyMayContract) {
    expect_same_as_ptx("in float a, b, c; out float d; d = a * b + c;", "mul.rn.f32 t, a, b; add.rn.f32 d, t, c",
                       {"--range", "a=1:2", "--range", "b=1:2", "--range", "c=-4:-1"});
}

TEST_P(Shaders, ReachOtherLanes) {
    const Snippet snippet(
        "in uint a; out uint d; d = subgroupShuffleXor(a, 1u) + 1000 * (subgroupAdd(1u) / gl_SubgroupSize);");
    EXPECT_THAT(first_outputs(Probe(device, snippet), {{5}, {6}, {7}}), ElementsAre(1006, 1005, 1000));
    EXPECT_FALSE(
        diff(Probe(device, snippet), Probe(device, snippet), SweepOptions{.ranges = {{"a", {0, 99}}}}).exhaustive);
}

TEST_P(Shaders, GetAFloatControlOrARefusal) {
    for (const auto& [flag, mode, property, bits] :
         std::vector<std::array<std::string, 4>>{{"--round", "zero", "shaderRoundingModeRTZFloat32", "3f800000"},
                                                 {"--round", "nearest", "shaderRoundingModeRTEFloat32", "3f800001"},
                                                 {"--denorm", "keep", "shaderDenormPreserveFloat32", "3f800001"}}) {
        const Outcome outcome = run_assay(
            {"run", "in float a, b; out float d; d = a + b;", "a=1", "b=0x1.8p-24", flag, mode, "--format", "json"});
        if (std::ranges::count(device->info().float_controls, property) == 0) {
            expect_outcome(outcome, 4, property);
            continue;
        }
        const auto json = nlohmann::json::parse(outcome.out);
        EXPECT_EQ(json["rows"][0]["outputs"]["d"], bits);
        EXPECT_EQ(json["receipt"]["modes"]["float_controls"][flag.substr(2)], mode);
        EXPECT_EQ(json["receipt"]["float_controls"], device->info().float_controls);
    }
}

TEST_P(Shaders, SweepAlikeOnBothPaths) {
    const auto expect_alike = [&](const std::string& operands, const std::string& a, const std::string& b,
                                  const SweepOptions& sweep, DiffOptions options = {}) {
        const Probe first(device, Snippet(operands + a));
        const Probe second(device, Snippet(operands + b));
        const auto report_by = [&](SweepPath path) {
            options.path = path;
            DiffReport report = diff(first, second, sweep, options);
            EXPECT_EQ(std::exchange(report.path, SweepPath::general), path);
            EXPECT_GT(report.different, 0);
            return diff_as_json(report, {});
        };
        EXPECT_EQ(report_by(SweepPath::fused), report_by(SweepPath::general)) << a;
    };
    const SweepOptions random{Mode::random, 30001, 9};
    const std::string floats = "in uint a, b; out float d;";
    expect_alike(floats, "d = uintBitsToFloat(a);", "d = uintBitsToFloat(a % 3 == 0 ? b : a + a % 2);", random);
    expect_alike(floats, "d = uintBitsToFloat(a);", "d = uintBitsToFloat(b);", random,
                 {.tolerance = {true, true, 3}, .examples = 256});
    expect_alike("in int64_t a; in uint8_t b; out int64_t d; out bool p;", "d = a; p = b > 9;",
                 "d = a >> b % 64; p = b > 10;", {Mode::random, 9000, 1, {{"a", {UINT64_MAX - 5, 1ULL << 40}}}},
                 {.examples = 0});
    expect_alike("in int16_t a, b; out f16vec2 d; uint value(int x) { return uint(x); }",
                 "d = unpackFloat2x16(value(a * b));", "d = unpackFloat2x16(value(a + b));",
                 {.ranges = {{"a", {0xfff9, 9}}}, .values = {{"b", {1, 2, 0x7c01}}}});
    expect_alike("in uint a, b; out uint d;", "d = a;", "d = a + uint(a > 70000u && a % 5 == b);",
                 {.ranges = {{"a", {0, 199999}}}, .values = {{"b", {2}}}});
    expect_alike("in int a; in uint b, c; out int d;", "d = a;", "d = a + int(b & c);", {Mode::edges});
}

TEST_P(Shaders, HaveTheModelsDigests) {
    const Probe shader(device, Snippet("in uint a, b; out uint64_t d; out bool p; d = uint64_t(a) * b; p = a < b;"));
    const Probe ptx(open_device("model"), Snippet("mul.wide.u32 d, a, b; setp.lt.u32 p, a, b"));
    const Sweep sweep(ptx.snippet().inputs(), {Mode::random, 1ULL << 33, 5});
    const uint64_t first = (1ULL << 32) - 16384;
    EXPECT_EQ(Digester(shader, sweep, SweepPath::fused).cells(first, first + 30000, 8192),
              Digester(ptx, sweep).cells(first, first + 30000, 8192));
}

TEST_P(Shaders, AreRecordedAndChecked) {
    const std::string suite = folder.write("suite", R"(round = nearest
        [glsl]
        code = in uint16_t a; out float d;
          #define THIRD(x) x / 3
          d = THIRD(float(a));
        inputs = all
        [spirv]
        code = %d = OpNot %uint %a)");
    EXPECT_THAT(json_from({"record", suite, "-o", folder.path("recording")})["errors"], testing::IsEmpty());
    expect_outcome(run_assay({"check", folder.path("recording")}), 0, "2 of 2 probes same");
}

TEST_P(Shaders, RunAsWholeModulesInEachForm) {
    const spirv::Words words = spirv::compile_glsl(adder);
    std::filesystem::create_directory(folder.path("f"));
    folder.write("f/manifest.txt",
                 "kernel main\nlaunch 1 1 1 2 1 1 0\nalloc 0 0x0 8\nalloc 1 0x0 8\npointer 0 0 0\npointer 16 1 0\n");
    folder.write("f/args.bin", std::string(24, '\0'));
    folder.write("f/alloc-0.bin", u32s({1, 2}));
    folder.write("f/alloc-1.bin", u32s({10, 20}));
    for (const std::string& code : {adder, spirv::bytes_of(words), spirv::disassemble(words)}) {
        const std::string path = folder.write("module", code);
        EXPECT_EQ(run_assay({"run", "@" + path, "a=1,2,3", "--group-size", "4", "--format", "hex"}).out,
                  "00000191\n00000192\n00000193\n");
        expect_outcome(run_assay({"replay", "--fixture-dir", folder.path("f"), "--module", path, "--output-dir",
                                  folder.path("out"), "--iterations", "1"}),
                       0, "PASS");
        EXPECT_EQ(folder.read("out/alloc-1.bin"), u32s({211, 222}));
        EXPECT_EQ(json_from({"inspect", path})["kernels"][0]["name"], "main");

        const std::string request = '\2' + u32(code.size()) + code + '\4' + u32(0) + u32(12) + u32s({1, 2, 3}) + '\5' +
                                    u32(2) + u32(8) + '\6' + u32s({1, 1, 1, 2, 1, 1});
        EXPECT_THAT(run_assay({"serve", "-d", "vulkan"}, request).out,
                    testing::EndsWith('\5' + u32(2) + u32(8) + u32s({301, 302}) + '\2'));
    }
}

TEST_P(Shaders, AreValidatedBeforeTheDriverSeesThem) {
    spirv::Words words = spirv::compile_glsl(adder);
    words.pop_back();
    EXPECT_THAT(failure_of([&] { device->compile(Module(spirv::bytes_of(words))); }), fails(2, "not valid"));
    EXPECT_THAT(failure_of([&] { device->compile(Module(ptx_start)); }), fails(4, "takes SPIR-V"));
    EXPECT_THAT(
        failure_of([&] {
            device->compile(Module("#version 450\nlayout(binding = 0) uniform sampler2D image; void main() {}"));
        }),
        fails(4, "image"));
    expect_outcome(run_assay({"run", "not.b32 d, a", "a=1", "-d", "vulkan"}), 4, "snippet is PTX");
    const ProcessResult driverless = run_process(
        {"env", "VK_DRIVER_FILES=/nowhere", "VK_ICD_FILENAMES=/nowhere", program_path(), "run", "out uint d; d = 1;"});
    EXPECT_EQ(driverless.status, 4);
    EXPECT_THAT(driverless.output, HasSubstr("mesa-vulkan-drivers"));
}

TEST_P(Shaders, ShowTheTrapsOfTranslation) {
    if (run_assay({"run", "v_mov_b32 v10, 0", "-d", "model"}).status == 4) {
        GTEST_SKIP() << "one of them needs AMD's model, and LLVM is not here";
    }
    const ProcessResult result = run_process({source_path("examples/translations/compare.sh"), program_path()});
    EXPECT_EQ(result.status, 0) << result.output;
    EXPECT_THAT(result.output,
                AllOf(testing::ContainsRegex("31u\\) +different"), testing::ContainsRegex("\\+ c +different")));
}

INSTANTIATE_TEST_SUITE_P(Devices, Shaders, testing::Values("vulkan"), [](const auto& run) { return run.param; });

/// Mesa's driver for AMD compiles with no GPU.
TEST(Radv, ShowsItsStatisticsAndMachineCode) {
    const TemporaryFolder folder;
    const std::string shader = folder.write("a.comp",
                                            "#version 450\nlayout(binding = 0) buffer B { float d[]; };\nvoid main() { "
                                            "d[gl_GlobalInvocationID.x] = exp2(d[1]); }");
    const auto radv = [](std::vector<std::string> command) {
        command.insert(command.begin(), {"env", "RADV_FORCE_FAMILY=navi21", program_path()});
        return run_process(command).output;
    };
    if (!std::filesystem::exists("/usr/share/vulkan/icd.d/radeon_icd.x86_64.json")) {
        GTEST_SKIP() << "Mesa's RADV is not here";
    }
    EXPECT_THAT(radv({"inspect", shader, "--show-code"}), AllOf(HasSubstr("VGPRs"), HasSubstr("v_exp_f32")));
    EXPECT_THAT(radv({"run", "out uint d; d = 1;"}), HasSubstr("only compiles"));
}

}  // namespace
}  // namespace assay::test
