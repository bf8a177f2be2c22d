// Holds the model to the recording of a Hopper GPU, and its labels to the evidence.

#include <set>
#include <utility>

#include <cstdlib>
#include <functional>
#include "harness.hpp"
#include "jobs/recording/check.hpp"
#include "lang/sass/assembler.hpp"
#include "lang/sass/cubin_writer.hpp"
#include "model/sass/form_log.hpp"
#include "proof.hpp"
#include "runtime/hazard.hpp"
#include "support/simd.hpp"
#include "support/text.hpp"

namespace assay::test {
namespace {

/// While one lives, the models look for no hazards. The samples are run with the checks on, which is enough.
struct Unchecked {
    Unchecked() { ::setenv(unchecked_variable, "1", 1); }
    Unchecked(const Unchecked&) = delete;
    Unchecked& operator=(const Unchecked&) = delete;
    ~Unchecked() { ::unsetenv(unchecked_variable); }
};

/// Every `stride`-th probe.
Recording our_recording(const std::string& name, size_t stride = 1) {
    Recording recording = read_recording(source_path("data/" + name + ".recording"));
    size_t index = 0;
    std::erase_if(recording.probes, [&](const ProbeRecord&) { return index++ % stride != 0; });
    return recording;
}

Recording hopper_recording(size_t stride) {
    return our_recording("hopper", stride);
}

void expect_agreement(const std::string& device, const Recording& recording, uint64_t ranges) {
    const JobOptions job{.open_device = [&] { return open_device(device); }, .timeout = Seconds(300)};
    const CheckReport report = check(recording, {.ranges = ranges}, job);
    ASSERT_FALSE(report.probes.empty());
    for (const ProbeCheck& probe : report.probes) {
        EXPECT_EQ(probe.verdict, ProbeCheck::Verdict::same) << probe.name << ": " << probe.message;
    }
}

TEST(HopperRecording, PtxAsWrittenGivesEverySample) {
    expect_agreement("model:ptx", hopper_recording(is_sanitized ? 5 : 1), 0);
}

TEST(HopperRecording, PtxAsWrittenGivesASampleOfTheRanges) {
    const Unchecked unchecked;
    expect_agreement("model:ptx", hopper_recording(is_sanitized ? 997 : 37), 1);
}

TEST(HopperRecording, CompiledCodeGivesTheSamples) {
    expect_agreement("model", hopper_recording(is_sanitized ? 97 : 13), 0);
}

TEST(HopperRecording, CompiledCodeGivesASampleOfTheRanges) {
    const Unchecked unchecked;
    expect_agreement("model", hopper_recording(is_sanitized ? 1999 : 101), 1);
}

TEST(SassRecording, ModelGivesEverySample) {
    expect_agreement("model", our_recording("sass", is_sanitized ? 7 : 1), 0);
    expect_agreement("model", our_recording("control"), 0);
}

TEST(ControlRecording, PtxAsWrittenGivesTheProbesOfClusters) {
    Recording recording = our_recording("control");
    std::erase_if(recording.probes, [](const ProbeRecord& record) {
        return !record.spec.name.starts_with("cluster: ") && record.spec.name != "cells of 128 bits";
    });
    expect_agreement("model:ptx", recording, 0);
}

TEST(HopperRecording, ModelAlignsTinyF16TermsAsTheChipDoes) {
    expect_agreement("model", our_recording("tensor-floor"), 0);
    expect_agreement("model:ptx", our_recording("tensor-floor"), 0);
}

TEST(HopperRecording, LesserSimdLevelsGiveTheSameSamples) {
    const Unchecked unchecked;
    for (const SimdLevel level : {SimdLevel::portable, SimdLevel::avx2}) {
        if (level < simd_level()) {
            limit_simd_level(level);
            expect_agreement("model:ptx", hopper_recording(is_sanitized ? 37 : 1), 0);
            expect_agreement("model", our_recording("sass", is_sanitized ? 97 : 5), 0);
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
    const auto codes = [](const auto& probes, const auto& spec_of) {
        std::map<std::string, std::string> by_name;
        for (const auto& probe : probes) {
            by_name[std::invoke(spec_of, probe).name] = std::invoke(spec_of, probe).code;
        }
        return by_name;
    };
    EXPECT_EQ(codes(our_recording("control").probes, &ProbeRecord::spec),
              codes(read_suite(source_path("data/control.suite")).probes, std::identity()));
}

TEST(OurRecordings, AreOfAGpuAndHaveEveryAnswer) {
    for (const char* name : {"hopper", "sass", "control"}) {
        const Recording recording = our_recording(name);
        EXPECT_TRUE(recording.device.is_hardware);
        for (const ProbeRecord& record : recording.probes) {
            EXPECT_EQ(record.error, std::nullopt) << record.spec.name;
        }
    }
}

TEST(Evidence, IsAllOfThisModelAndThisRecording) {
    std::map<std::string, ProbeRecord> records;
    for (const ProbeRecord& record : hopper_recording(1).probes) {
        records.emplace(record.spec.name, record);
    }
    std::set<std::string> proven;
    for (const std::string_view line : split(trim(model::built_evidence.of_ptx), '\n')) {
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

TEST(Evidence, OfMachineCodeIsAllOfThisModelAndTheseRecordings) {
    const std::vector<Recording> recordings = {our_recording("sass"), our_recording("control"),
                                               our_recording("hopper")};
    std::map<std::string, const ProbeRecord*> records;
    for (const Recording& recording : recordings) {
        for (const ProbeRecord& record : recording.probes) {
            records.emplace(record.spec.name, &record);
        }
    }
    const model::Evidence of_forms = claim_of_forms(recordings);
    const std::map<std::string, model::Evidence> lines = parse_evidence(model::built_evidence.of_machine_code);
    ASSERT_FALSE(lines.empty());
    for (const auto& [key, line] : lines) {
        ASSERT_TRUE(bears_out(line, is_of_a_form(line) ? of_forms : claim_of_whole(*records.at(probe_of(line)))))
            << key << " has no current evidence; CONTRIBUTING.md says how to prove the model";
    }
}

TEST(Evidence, OfMachineCodeCountsOnlyWhenCurrent) {
    const std::vector<sass::Word> words = sass::assemble({"test", "POPC R0, R1; LDG.E.EF.CONSTANT R0, [R2]"}).words;
    const std::string bytes = sass::bare_cubin("k", words, 8, 1);
    const sass::Cubin code(bytes);
    const auto labels = [&](const std::string& evidence) {
        Compilation compilation;
        model::sm90::add_notes(compilation, code, evidence);
        std::string text;
        for (const Compilation::Note& note : compilation.notes) {
            text += fmt::format("{}: {}; ", note.instruction, name(note.verification));
        }
        return text;
    };
    const std::string current = "\t1\t" + std::string(model::sm90::fingerprint()) + "\ty\n";
    const std::string whole = model::sm90::key_of_code(code) + " probe\t";
    EXPECT_EQ(labels("LDG.E.64\tsampled" + current + "POPC\tsampled\t1\tearlier\ty\n"),
              "LDG.E: manual; POPC: manual; ");
    EXPECT_EQ(
        labels("LDG.E\tsampled" + current + "POPC\tsampled" + current + "POPC on every input\texhaustive" + current),
        "LDG.E: sampled; POPC: exhaustive; ");
    EXPECT_EQ(labels(whole + "exhaustive" + current), "the code of probe: exhaustive; ");
    EXPECT_EQ(labels(whole + "sampled" + current), "LDG.E: manual; POPC: manual; ");
}

TEST(Evidence, CountsOnlyTheFormsThatRan) {
    const model::sm90::FormLog log;
    const Snippet snippet(
        "ISETP.NE.AND P0, PT, R0, R0, PT; @P0 BREV R1, R0; @!P0 POPC R1, R0; BRA over; IABS R1, R0; over: NOP",
        {.inputs = {{"R0"}}, .outputs = {{"R1"}}});
    EXPECT_THAT(first_outputs(Probe(open_device("model"), snippet), {{7}}), ElementsAre(3));
    for (const auto& [form, ran] : {std::pair("POPC", true), {"BRA", true}, {"BREV", false}, {"IABS", false}}) {
        EXPECT_EQ(log.counts().contains(form), ran) << form;
    }
}

Receipt receipt_of(const char* code, const char* device = "model") {
    return Probe(open_device(device), Snippet(code)).receipt();
}

TEST(ModelReceipt, LabelsTheSnippetByItsWeakestInstruction) {
    for (const char* device : {"model", "model:ptx"}) {
        EXPECT_EQ(receipt_of("ex2.approx.f32 d, a", device).verification, Verification::exhaustive);
        EXPECT_EQ(receipt_of("ex2.approx.f32 t, a; div.full.f32 d, t, b", device).verification, Verification::sampled);
    }
    EXPECT_EQ(receipt_of("activemask.b32 t; not.b32 d, t", "model:ptx").verification, Verification::manual);
    EXPECT_EQ(receipt_of("MUFU.EX2 R1, R0").verification, Verification::exhaustive);
    EXPECT_EQ(receipt_of("MUFU.EX2 R1, R0; FADD R1, R1, R0").verification, Verification::sampled);
    EXPECT_EQ(receipt_of("MUFU.EX2 R1, R0; S2R R2, SR_LMEMHIOFF").verification, Verification::manual);
}

TEST(ModelReceipt, OrdinaryBranchesLoadsAndStoresAreSampled) {
    const char* const code =
        R"(.local .align 4 .b8 own[64]; .shared .align 4 .b8 common[512]; .global .align 4 .b8 far[512];
        mov.u64 p, own; mov.u32 q, common; mov.u64 r, far; and.b32 n, a, 15;
        again: mad.wide.u32 s, n, 4, p; st.local.b32 [s], n; mad.lo.u32 t, n, 4, q; st.shared.b32 [t], n;
        sub.s32 n, n, 1; setp.ge.s32 more, n, 0; @more bra again;
        bar.sync 0; ld.local.b32 x, [p]; ld.shared.b32 y, [q+8]; st.global.b32 [r], y; add.u32 d, x, y)";
    EXPECT_EQ(receipt_of(code).verification, Verification::sampled);
}

TEST(ModelReceipt, HasNoWarningOfFusionOrConstants) {
    for (const char* device : {"model", "model:ptx"}) {
        for (const char* code : {"mul.f32 t, a, b; add.f32 d, t, c", "div.full.f32 d, a, 33.0"}) {
            EXPECT_THAT(receipt_of(code, device).warnings, testing::IsEmpty()) << code;
            EXPECT_EQ(receipt_of(code, device).verification, Verification::sampled) << code;
        }
    }
}

}  // namespace
}  // namespace assay::test
