// Holds the model to the recording of a Hopper GPU, and its labels to the evidence.

#include <set>
#include <utility>

#include "harness.hpp"
#include "jobs/recording/check.hpp"
#include "proof.hpp"
#include "support/simd.hpp"
#include "support/text.hpp"

namespace assay::test {
namespace {

/// Every `stride`-th probe.
Recording hopper_recording(size_t stride) {
    Recording recording = read_recording(source_path("data/hopper.recording"));
    size_t index = 0;
    std::erase_if(recording.probes, [&](const ProbeRecord&) { return index++ % stride != 0; });
    return recording;
}

void expect_agreement(const std::string& device, const Recording& recording, uint64_t ranges) {
    const JobOptions job{.open_device = [&] { return open_device(device); }, .timeout = Seconds(300)};
    const CheckReport report = check(recording, {.ranges = ranges}, job);
    ASSERT_FALSE(report.probes.empty());
    for (const ProbeCheck& probe : report.probes) {
        EXPECT_EQ(probe.verdict, ProbeCheck::Verdict::same) << probe.name << ": " << probe.message;
    }
}

TEST(HopperRecording, ModelGivesEverySample) {
    expect_agreement("model", hopper_recording(is_sanitized ? 5 : 1), 0);
}

TEST(HopperRecording, ModelGivesASampleOfTheRanges) {
    expect_agreement("model", hopper_recording(is_sanitized ? 997 : 11), 1);
}

TEST(HopperRecording, CompiledCodeGivesTheSamples) {
    const TemporaryFolder folder;
    if (!try_device("model:sass")) {
        GTEST_SKIP() << "there is no ptxas here";
    }
    expect_agreement("model:sass", hopper_recording(is_sanitized ? 97 : 13), 0);
}

TEST(SassRecording, ModelGivesEverySample) {
    Recording recording = read_recording(source_path("data/sass.recording"));
    EXPECT_TRUE(recording.device.is_hardware);
    size_t index = 0;
    std::erase_if(recording.probes, [&](const ProbeRecord&) { return is_sanitized && index++ % 5 != 0; });
    expect_agreement("model", recording, 0);
}

TEST(HopperRecording, ModelAlignsTinyF16TermsAsTheChipDoes) {
    expect_agreement("model", read_recording(source_path("data/tensor-floor.recording")), 0);
}

TEST(HopperRecording, LesserSimdLevelsGiveTheSameSamples) {
    for (const SimdLevel level : {SimdLevel::portable, SimdLevel::avx2}) {
        if (level < simd_level()) {
            limit_simd_level(level);
            expect_agreement("model", hopper_recording(is_sanitized ? 37 : 1), 0);
            limit_simd_level(SimdLevel::avx512);
        }
    }
    if (simd_level() == SimdLevel::portable) {
        GTEST_SKIP() << "this processor has only the portable level";
    }
}

TEST(HopperRecording, AHopperGpuStillGivesIt) {
    const TemporaryFolder folder;
    const std::shared_ptr<Device> gpu = try_device("cuda");
    if (!gpu || gpu->info().target != "sm_90a") {
        GTEST_SKIP() << "there is no Hopper GPU here";
    }
    expect_agreement("cuda", hopper_recording(23), 2);
}

TEST(OurRecordings, AreOfTheSuitesThatTheBuildMakes) {
    if (is_sanitized) {
        GTEST_SKIP() << "only a plain build makes the suites";
    }
    for (const std::string name : {"hopper", "sass"}) {
        EXPECT_EQ(read_recording(source_path("data/" + name + ".recording")).suite_sha256,
                  read_suite(built_file("suites/" + name + ".suite")).sha256)
            << name;
    }
}

TEST(HopperRecording, IsOfAGpuAndHasEveryAnswer) {
    const Recording recording = hopper_recording(1);
    EXPECT_TRUE(recording.device.is_hardware);
    for (const ProbeRecord& record : recording.probes) {
        EXPECT_EQ(record.error, std::nullopt) << record.spec.name;
    }
}

TEST(Evidence, IsAllOfThisModelAndThisRecording) {
    std::map<std::string, ProbeRecord> records;
    for (const ProbeRecord& record : hopper_recording(1).probes) {
        records.emplace(record.spec.name, record);
    }
    std::set<std::string> proven;
    for (const std::string_view line : split(trim(model::embedded_evidence()), '\n')) {
        const model::Evidence evidence = model::Evidence::parse(line);
        ASSERT_TRUE(records.contains(evidence.probe) && bears_out(evidence, claim_of(records.at(evidence.probe))))
            << evidence.probe
            << " has no current evidence; run: build/prove data/hopper.recording data/hopper.evidence";
        proven.insert(evidence.probe);
    }
    for (const auto& [name, record] : records) {
        ASSERT_TRUE(proven.contains(name)) << name << " is recorded, and has no line in the evidence";
    }
}

TEST(Evidence, GivesTheWeakestCurrentLabel) {
    const ptx::Form form = ptx::find_forms("not.b32").at(0);
    const auto label = [&](const std::string& own_lines) {
        return model::verification_of(form,
                                      "a\tdifferent\t1\tx\ty\n" + own_lines + "not.b32.other\tdifferent\t1\tx\ty\n");
    };
    const std::string current = "\t1\t" + std::string(model::fingerprint(form.family())) + "\ty\n";
    EXPECT_EQ(label("not.b32\texhaustive" + current), Verification::exhaustive);
    EXPECT_EQ(label("not.b32\texhaustive" + current + "not.b32 twice\tsampled" + current), Verification::sampled);
    EXPECT_EQ(label("not.b32\tdifferent" + current), Verification::manual);
    EXPECT_EQ(label("not.b32\texhaustive\t1\tearlier\ty\n"), Verification::manual);
    EXPECT_EQ(label(""), Verification::manual);
}

Receipt receipt_of(const char* code) {
    return Probe(open_device("model"), Snippet(code)).receipt();
}

TEST(ModelReceipt, LabelsTheSnippetByItsWeakestInstruction) {
    EXPECT_EQ(receipt_of("ex2.approx.f32 d, a").verification, Verification::exhaustive);
    EXPECT_EQ(receipt_of("ex2.approx.f32 t, a; div.full.f32 d, t, b").verification, Verification::sampled);
    EXPECT_EQ(receipt_of("activemask.b32 t; not.b32 d, t").verification, Verification::manual);
}

TEST(ModelReceipt, WarnsWhereTheCompilerIsFree) {
    const std::pair<const char*, const char*> warned[] = {
        {"mul.f32 t, a, b; add.f32 d, t, c", "column 18: the compiler is free to fuse"},
        {"mul.f16x2 t, a, b; neg.f16x2 u, t; sub.f16x2 d, c, u", "fuse"},
        {"div.approx.ftz.f32 t, a, b; add.ftz.f32 d, t, c", "fuse"},
        {"div.full.f32 d, a, 33.0", "constant"},
        {"mov.b32 t, 0x42040000; rcp.approx.f32 d, t", "constant"},
        {"mul.f32 d, a, 1.0", "NaN"},
        {"neg.f32 t, a; neg.f32 d, t", "NaN"},
    };
    for (const auto& [code, words] : warned) {
        EXPECT_THAT(receipt_of(code).warnings, ElementsAre(HasSubstr(words))) << code;
        EXPECT_EQ(receipt_of(code).verification, Verification::manual) << code;
    }
    for (const char* code : {"mul.rn.f32 t, a, b; add.f32 d, t, c", "mul.f32 t, a, b; add.rn.f32 d, t, c",
                             "mul.f32 t, a, b; add.f32 d, a, c", "div.full.f32 d, 1.0, a"}) {
        EXPECT_THAT(receipt_of(code).warnings, testing::IsEmpty()) << code;
    }
}

}  // namespace
}  // namespace assay::test
