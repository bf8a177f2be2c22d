#include "harness.hpp"
#include "jobs/recording/check.hpp"
#include "jobs/recording/digests.hpp"
#include "jobs/recording/record.hpp"
#include "support/bits.hpp"
#include "support/compression.hpp"

namespace assay::test {
namespace {

using Verdict = ProbeCheck::Verdict;

constexpr std::string_view suite_text = R"(# A comment.
group-size = 64

[small]
code = neg.s32 d, a

[wild]
code = ld.global.u32 d, [a]

[unknown]
code = frobnicate.b32 d, a

[grid]
inputs = all
range = a=0:2999999
values = b=7
code =
    add.u32 t, a, b;
    not.b32 d, t

[warp]
inputs = random 10000
seed = 3
group-size = 96
code = redux.sync.add.u32 d, a, -1
)";

/// The model with a fault of its own: the first output of each row whose first input is `victim` is off by one.
class FaultyEmulator final : public Device {
public:
    explicit FaultyEmulator(uint32_t victim) : victim_(victim) {}
    [[nodiscard]] const DeviceInfo& info() const override { return model_->info(); }
    Compilation compile(const Module& module) override { return model_->compile(module); }

    void run(const Launch& launch) override {
        model_->run(launch);
        for (size_t at = 0; at < launch.buffers[1].bytes.size(); at += sizeof victim_) {
            if (load<uint32_t>(&launch.buffers[0].bytes[at]) == victim_) {
                launch.buffers[1].bytes[at] ^= std::byte{1};
            }
        }
    }

private:
    std::shared_ptr<Device> model_ = open_device("model");
    uint32_t victim_;
};

class Recordings : public testing::Test {
protected:
    RecordResult record_to(const std::string& name, const JobOptions& options, bool force = false) {
        return record(read_suite(folder.write("suite", suite_text)), folder.path(name), force, options);
    }

    Recording recorded() {
        record_to("whole", on_model, true);
        return read_recording(folder.path("whole"));
    }

    std::string suite_refusal(std::string_view text) {
        return failure_of([&] { read_suite(folder.write("suite", text)); });
    }

    TemporaryFolder folder;
    JobOptions on_model{.open_device = [] { return open_device("model"); }};
};

TEST_F(Recordings, NoteAProbeThatFailsAndGoOn) {
    const CheckReport report = check(recorded(), {}, on_model);
    ASSERT_EQ(report.probes.size(), 5);
    EXPECT_EQ(report.count(Verdict::same), 3);
    EXPECT_EQ(report.probes[1].verdict, Verdict::not_recorded);
    EXPECT_THAT(report.probes[1].message, HasSubstr("address"));
    EXPECT_THAT(report.probes[2].message, HasSubstr("frobnicate"));
    EXPECT_EQ(report.probes[3].rows, 3000000);
    EXPECT_FALSE(report.probes[3].is_exhaustive);
}

TEST_F(Recordings, ResumeToTheSameBytes) {
    JobOptions stopping = on_model;
    stopping.progress = [](uint64_t done, uint64_t) {
        if (done == 4) {
            throw Error(ErrorKind::interrupted, "stop");
        }
    };
    EXPECT_THAT(failure_of([&] { record_to("resumed", stopping); }), fails(130, "stop"));
    EXPECT_THAT(folder.list(), ElementsAre("cache", "resumed.partial", "suite"));
    EXPECT_THAT(failure_of([&] { read_recording(folder.path("resumed.partial")); }), fails(2, "4 of its 5 probes"));
    EXPECT_EQ(record_to("resumed", on_model).resumed_probes, 4);
    recorded();
    EXPECT_EQ(folder.read("resumed"), folder.read("whole"));
    EXPECT_THAT(folder.list(), ElementsAre("cache", "resumed", "suite", "whole"));
}

TEST_F(Recordings, AreReplacedOnlyByForce) {
    folder.write("precious", "old");
    EXPECT_THAT(failure_of([&] { record_to("precious", on_model); }), fails(2, "--force"));
    EXPECT_EQ(folder.read("precious"), "old");
    record_to("precious", on_model, true);
    EXPECT_EQ(read_recording(folder.path("precious")).probes.size(), 5);
}

TEST_F(Recordings, NarrowOneWrongRowDown) {
    const ProbeRecord grid = recorded().probes[3];
    const auto emulator = std::make_shared<FaultyEmulator>(1234567);
    const ProbeCheck alone = check_probe(grid, emulator, {});
    EXPECT_EQ(alone.verdict, Verdict::different);
    ASSERT_EQ(alone.spans.size(), 1);
    EXPECT_EQ(alone.spans[0].first_inputs[0], 1234567 / 4096 * 4096);
    EXPECT_EQ(alone.spans[0].last - alone.spans[0].first, 4095);
    EXPECT_THAT(alone.examples, testing::IsEmpty());

    const ProbeCheck helped = check_probe(grid, emulator, {.reference = open_device("model")});
    ASSERT_EQ(helped.examples.size(), 1);
    EXPECT_THAT(helped.examples[0].inputs, ElementsAre(1234567, 7));
    EXPECT_THAT(helped.examples[0].recorded, ElementsAre(~1234574U));

    // A reference that is itself wrong there lends no answers.
    EXPECT_THAT(check_probe(grid, emulator, {.reference = std::make_shared<FaultyEmulator>(1234568)}).examples,
                testing::IsEmpty());
    EXPECT_FALSE(check_probe(grid, emulator, {.ranges = 0}).is_complete);
}

TEST_F(Recordings, ShowAKeptRowThatDiffers) {
    const ProbeCheck result = check_probe(recorded().probes[0], std::make_shared<FaultyEmulator>(2), {});
    ASSERT_EQ(result.examples.size(), 1);
    EXPECT_THAT(result.examples[0].recorded, ElementsAre(0xfffffffe));
    EXPECT_THAT(result.examples[0].found, ElementsAre(0xffffffff));
}

TEST_F(Recordings, CheckSkipsOnlyWhatPassedBefore) {
    Recording recording = recorded();
    EXPECT_EQ(check(recording, {}, on_model, folder.path("state")).resumed_probes, 0);
    recording.probes[3].ranges[5] += 1;
    const CheckReport again = check(recording, {}, on_model, folder.path("state"));
    EXPECT_EQ(again.resumed_probes, 2);
    EXPECT_EQ(again.probes[3].verdict, Verdict::different);
    EXPECT_THAT(failure_of([&] { check(recording, {.ranges = 1}, on_model, folder.path("state")); }),
                fails(2, "other work"));
}

TEST_F(Recordings, ThatAreDamagedAreRefused) {
    recorded();
    const std::string whole = folder.read("whole");
    const auto refusal = [&](const std::string& bytes) {
        return failure_of([&] { read_recording(folder.write("bad", bytes)); });
    };
    for (size_t at = 0; at < whole.size(); at += 97) {
        EXPECT_THAT(refusal(whole.substr(0, at)), fails(2, "bad"));
        EXPECT_THAT(refusal(std::string(whole).replace(at, 1, 1, static_cast<char>(~whole[at]))), fails(2, "bad"));
    }
    const auto edited = [&](const std::string& from, const std::string& to) {
        std::string text = decompress(whole, 1 << 20);
        return text.replace(text.find(from), from.size(), to);
    };
    EXPECT_THAT(refusal(edited("\"version\":1", "\"version\":2")), fails(4, "upgrade"));
    EXPECT_THAT(refusal(edited("\"group_size\":64", "\"group_size\":-1")), fails(2, "line 2", "group_size"));
    EXPECT_THAT(refusal("{\"a\":" + std::string(100000, '[')), fails(2, "nesting"));
}

TEST_F(Recordings, SuitesWithMistakesAreRefusedBeforeAnythingRuns) {
    EXPECT_THAT(suite_refusal("[a]\ncode = not.b32 d, a\ninput = all"), fails(2, "line 3", "no setting 'input'"));
    EXPECT_THAT(suite_refusal("\n[a]\ncode = not.b32 d"), fails(2, "line 2: probe 'a'", "2 operands"));
    EXPECT_THAT(suite_refusal("[a]\ncode = not.b64 d, a\ninputs = all"), fails(2, "2^40"));
    EXPECT_THAT(suite_refusal("[a]\ncode = not.b32 d, a\n[a]"), fails(2, "line 3", "taken"));
    EXPECT_THAT(suite_refusal("[a]\ncode = not.b32 t, a;\nnot.b32 d, t"), fails(2, "line 3", "indent"));
    EXPECT_THAT(suite_refusal("# empty"), fails(2, "no probe"));
}

using Digests = OnEachDevice;

TEST_P(Digests, AreTheSameOnBothPaths) {
    const char* const code =
        device->info().target.starts_with("gfx")
            ? "v_mad_u64_u32 v[10:11], null, v4, v5, 0; v_cmp_lt_u32 vcc_lo, v4, v5; v_cvt_f16_u16 v12, v4"
            : "mul.wide.u32 d, a, b; setp.lt.u32 p, a, b; cvt.u16.u32 h, a";
    const Probe probe(device, Snippet(code), {.timeout = Seconds(300)});
    const Sweep sweep(probe.snippet().inputs(), {SweepOptions::Mode::random, 1ULL << 33, 5});
    const uint64_t first = (1ULL << 32) - 16384;
    const Bits fused = Digester(probe, sweep, SweepPath::fused).cells(first, first + 30000, 8192);
    EXPECT_EQ(fused, Digester(probe, sweep, SweepPath::general).cells(first, first + 30000, 8192));
    EXPECT_EQ(std::set(fused.begin(), fused.end()).size(), 4);
}

ASSAY_ON_EACH_DEVICE(Digests);
ASSAY_ON_EACH_AMD_DEVICE(Digests);

}  // namespace
}  // namespace assay::test
