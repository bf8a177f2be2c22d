#include <random>

#include "capture/capture_writer.hpp"
#include "fixtures.hpp"
#include "support/files.hpp"

namespace assay::test {
namespace {

/// Captures that an H100 made of tests/programs/features.cu, in version 1 of the format.
class StoredCapture : public testing::Test {
protected:
    void SetUp() override {
        std::filesystem::copy(source_path("tests/data/capture-v1"), folder.path("all"),
                              std::filesystem::copy_options::recursive);
    }

    Outcome replay(std::vector<std::string> flags = {}) const {
        flags.insert(flags.begin(), {"replay", list, "-d", "model"});
        return run_assay(flags);
    }

    /// Puts `to` for the first `from`, and returns the file as it was.
    std::string edit(const std::string& file, const std::string& from, const std::string& to) const {
        std::string before = folder.read("all/list/" + file);
        folder.write("all/list/" + file, std::string(before).replace(before.find(from), from.size(), to));
        return before;
    }

    TemporaryFolder folder;
    const std::string list = folder.path("all/list");
};

TEST_F(StoredCapture, ReplaysOnTheModelToTheChipsBytes) {
    const nlohmann::json replays =
        json_from({"replay", folder.path("all"), "-d", "model", "--output-dir", folder.path("out")})["replays"];
    ASSERT_EQ(replays.size(), 2);
    for (const nlohmann::json& result : replays) {
        EXPECT_EQ(result["verdict"], "matches") << result;
        EXPECT_EQ(result["relocated"], 0);
    }
    expect_outcome(
        run_assay({"compare", list, folder.path("out/list"), "--only", "alloc-0.bin", "--only", "alloc-1.bin"}), 0,
        "alloc-1.bin: same on 4,096 bytes");
}

TEST_F(StoredCapture, ShowsWhereARewriteDiffers) {
    std::string code = folder.read("all/list/module.ptx");
    code.replace(code.find("mul.lo.s32", code.find("walk_list")), 10, "add.s32");
    const Outcome outcome = replay({"--module", folder.write("rewrite.ptx", code), "--output-dir", folder.path("out")});
    expect_outcome(outcome, 1, "list: differs");
    // Of 256 words, the second launch fills 252 to 255 and 0 to 15.
    EXPECT_THAT(outcome.out,
                AllOf(HasSubstr("alloc-1.bin: "), HasSubstr("the first at offset 0"), Not(HasSubstr("alloc-0.bin"))));
    EXPECT_EQ(json_from({"compare", list, folder.path("out"), "--only", "alloc-1.bin", "--type", "u32"})["different"],
              20);
}

TEST_F(StoredCapture, IsUnstableWhereTheKernelRemembersAnEarlierRun) {
    const std::string code = ptx_start + R"(.global .u32 visits; .global .u32 runs;
        .entry walk_list(.param .u64 head, .param .u64 out) {
        .reg .b64 p; .reg .b32 v; ld.param.u64 p, [out]; atom.global.add.u32 v, [runs], 1; st.global.u32 [p], v; })";
    expect_outcome(replay({"--module", folder.write("k.ptx", code)}), 1, "unstable between replays");
    expect_outcome(replay({"--module", folder.write("k.ptx", ptx_start + ".entry k(.param .u64 a, .param .u64 b) {}")}),
                   4, "changed the variable 'visits'");
    expect_outcome(run_assay({"replay", list, "-d", "exec:" + program_path() + " serve -d model"}), 4,
                   "holds pointers");
}

TEST_F(StoredCapture, NeverPassesWhenDamaged) {
    const std::tuple<const char*, const char*, int, const char*> edits[] = {
        {"\"version\": 1", "\"version\": 2", 4, "format version 2"},
        {"\"module.ptx\"", "\"../calls/module.ptx\"", 2, "leads out of the folder"},
        {"\"module.ptx\"", "\"/etc/passwd\"", 2, "leads out of the folder"},
        {"\"size\": 8", "\"size\": 18446744073709551615", 2, "regions[0].size must be"},
        {"\"size\": 8", "\"size\": 1000000000", 2, "overlap"},
        {"\"shared_bytes\"", "\"kernel\"", 2, "twice"},
        {"\"grid\"", "\"other\"", 2, "grid is missing"},
        {"\"cooperative\": false", "\"cooperative\": 7", 2, "cooperative"},
    };
    for (const auto& [from, to, status, words] : edits) {
        const std::string before = edit("capture.json", from, to);
        expect_outcome(replay(), status, words);
        folder.write("all/list/capture.json", before);
    }
    const std::string chunks = folder.read("all/list/chunks.bin");
    folder.write("all/list/chunks.bin", "x" + chunks.substr(1));
    expect_outcome(replay(), 2, "damaged");
    folder.write("all/list/chunks.bin", chunks.substr(0, chunks.size() - 1));
    expect_outcome(replay(), 2, "cut short");
    folder.write("all/list/chunks.bin", chunks);

    folder.write("all/list/result.json", R"({"finished": false, "fault": "it trapped"})");
    expect_outcome(replay(), 1, "failed in the program: it trapped");
    std::filesystem::remove(list + "/result.json");
    expect_outcome(replay(), 4, "incomplete");
    std::filesystem::remove(list + "/capture.json");
    expect_outcome(run_assay({"replay", folder.path("all")}), 2, "incomplete capture");
}

class FakeMemory final : public capture::ProgramMemory {
public:
    std::map<DeviceAddress, std::string> allocations;

    DeviceSpan plausible_addresses() override { return {uint64_t{1} << 32, uint64_t{1} << 47}; }

    std::optional<DeviceSpan> allocation_at(DeviceAddress address) override {
        for (const auto& [base, bytes] : allocations) {
            if (address - base < bytes.size()) {
                return DeviceSpan{base, bytes.size()};
            }
        }
        return std::nullopt;
    }

    void read(std::span<std::byte> to, DeviceAddress from) override {
        const DeviceAddress base = allocation_at(from).value().address;
        allocations.at(base).copy(reinterpret_cast<char*>(to.data()), to.size(), from - base);
    }
};

TEST(CaptureWriter, FollowsPointersStoresEachChunkOnceAndSurvivesRelocation) {
    // These addresses are those of the model's other state spaces, so a replay has to move them.
    constexpr DeviceAddress first = uint64_t{0x1f8} << 36;
    constexpr DeviceAddress second = first + (uint64_t{1} << 30);
    constexpr size_t chunk = 65536;
    std::mt19937 random(1);
    std::string noise(chunk, 0);
    std::ranges::generate(noise, random);
    FakeMemory memory;
    memory.allocations = {{first, u64(second + 100 * chunk) + u64(0)},
                          {second, noise + noise + std::string(98 * chunk, 0) + u32(5) + u32(0)},
                          {second + (uint64_t{1} << 30), "out of reach"}};

    const TemporaryFolder folder;
    capture::CapturedLaunch launch{{"_ZN5space4copyIfEEvPT_"}, 12};
    launch.arguments.resize(8);
    std::memcpy(launch.arguments.data(), &first, 8);
    launch.ptx = ptx_start + R"(.entry _ZN5space4copyIfEEvPT_(.param .u64 cell) { .reg .b64 p, q; .reg .b32 v;
        ld.param.u64 p, [cell]; ld.global.u64 q, [p]; ld.global.u32 v, [q]; red.global.add.u32 [q + 4], v; st.global.u64 [p + 8], q; })";
    capture::CaptureWriter writer(folder.path(""), launch);
    writer.save_inputs(memory);
    memory.allocations[first].replace(8, 8, u64(second + 100 * chunk));
    memory.allocations[second].replace(100 * chunk + 4, 4, u32(5));
    writer.save_outputs(memory);

    EXPECT_EQ(folder.read("000012-copy/chunks.bin").size(), chunk + 2 * (16 + 8));
    const nlohmann::json result =
        json_from({"replay", writer.folder(), "-d", "model", "--iterations", "3"})["replays"][0];
    EXPECT_EQ(result["verdict"], "matches");
    EXPECT_EQ(result["relocated"], 2);
}

/// A capture of a kernel k(p), where p is the first of the allocations.
class MadeCapture : public testing::Test {
protected:
    using Allocations = std::map<DeviceAddress, std::string>;

    static std::string kernel(const std::string& body, const std::string& name = "k") {
        return ".entry " + name + "(.param .u64 p) { .reg .b64 at, q; .reg .f32 f; ld.param.u64 at, [p]; " + body +
               " }\n";
    }

    Outcome replay(const std::string& code, DeviceAddress argument, const Allocations& before, const Allocations& after,
                   const std::vector<replay::Region>& variables = {}, const std::string& device = "model") {
        capture::CapturedLaunch launch{{.kernel = "k", .regions = variables}, number_++};
        launch.arguments.resize(sizeof argument);
        std::memcpy(launch.arguments.data(), &argument, sizeof argument);
        launch.ptx = ptx_start + code;
        FakeMemory memory;
        capture::CaptureWriter writer(folder.path(""), launch);
        memory.allocations = before;
        writer.save_inputs(memory);
        memory.allocations = after;
        writer.save_outputs(memory);
        made = writer.folder();
        return run_assay({"replay", made, "-d", device});
    }

    static constexpr DeviceAddress usual = 0x7f0000000000;
    TemporaryFolder folder;
    std::string made;

private:
    uint64_t number_ = 0;
};

TEST_F(MadeCapture, KeepsDataThatLooksLikeAnAddress) {
    // cuRAND's tables hold this word, and the model puts its own memory there.
    constexpr DeviceAddress models_own = 0x200000000000;
    constexpr DeviceAddress table = usual + (1 << 20);
    const std::string copy = ".global .u64 table;\n" + kernel("ld.global.u64 q, [table]; st.global.u64 [at], q;");
    for (const DeviceAddress out : {usual, models_own}) {
        expect_outcome(replay(copy, out, {{out, u64(0)}, {table, u64(models_own)}},
                              {{out, u64(models_own)}, {table, u64(models_own)}}, {{0, {table, 8}, "table"}}),
                       0, "at the program's addresses");
    }
}

TEST_F(MadeCapture, GivesAVariableTheProgramsAddress) {
    constexpr DeviceAddress cell = 0x7f12345678f0;
    const std::string code =
        ".global .u64 cell;\n" + kernel("mov.u64 q, cell; shr.u64 q, q, 4; st.global.u64 [at], q;");
    expect_outcome(replay(code, usual, {{usual, u64(0)}, {cell, u64(1)}}, {{usual, u64(cell >> 4)}, {cell, u64(1)}},
                          {{0, {cell, 8}, "cell"}}),
                   0, "matches the program");
    expect_outcome(run_assay({"replay", made, "-d", "model", "--module",
                              folder.write("k.ptx", ptx_start + ".global .u32 cell;" + kernel(""))}),
                   2, "cannot be set");
}

TEST_F(MadeCapture, DoesNotBlameTheKernelForWhatTheReplayGuessed) {
    constexpr DeviceAddress moved = uint64_t{0x1f8} << 36;
    const std::string half = kernel("ld.global.u64 q, [at]; shr.u64 q, q, 1; st.global.u64 [at + 8], q;");
    expect_outcome(replay(half, moved, {{moved, u64(moved) + u64(0)}}, {{moved, u64(moved) + u64(moved / 2)}}), 4,
                   "may be data");

    constexpr DeviceAddress setting = usual + (1 << 20);
    const std::string copy = ".const .u64 setting;\n" + kernel("ld.const.u64 q, [setting]; st.global.u64 [at], q;");
    expect_outcome(replay(copy, usual, {{usual, u64(0)}, {setting, u64(7)}}, {{usual, u64(7)}, {setting, u64(7)}},
                          {{0, {setting, 8}, "setting"}}, "exec:" + program_path() + " serve -d model"),
                   4, "cannot set the module's variables");
}

TEST_F(MadeCapture, RunsOnlyItsOwnKernelAsTheProgramDid) {
    const std::string others = R"(.global .u32 d4r_prep_blocks = 1; .global .u32 d4r_grid_x = 3;
        .global .attribute(.managed) .align 4 .u32 managed;
        .global .u8 packed[2] = {0xff(generic(managed)), 0xff00(generic(managed))};
        .global .texref picture;
        )" + kernel("st.global.u64 [at], 99;", "k_prep") +
                               kernel("mul.f32 f, f, f; add.f32 f, f, f; st.global.f32 [at], f;", "fuses");
    const auto count_on = [&](const std::string& device, const std::string& declarations) {
        return replay(declarations + others + kernel("red.global.add.u64 [at], 1;"), usual, {{usual, u64(0)}},
                      {{usual, u64(1)}}, {}, device);
    };
    constexpr const char* undefined = ".extern .global .u32 elsewhere;";
    expect_outcome(count_on("model", undefined), 2, "Undefined reference to 'elsewhere';");
    for (const Outcome& outcome : {count_on("model", ""), count_on("model:ptx", undefined),
                                   count_on("exec:" + program_path() + " serve -d model", "")}) {
        expect_outcome(outcome, 0, "matches the program");
        EXPECT_THAT(outcome.err, Not(HasSubstr("warning")));
    }
    using std::filesystem::perms;
    EXPECT_EQ(std::filesystem::status(made).permissions() & (perms::group_all | perms::others_all), perms::none);
}

TEST(CaptureCommand, LeavesTheProgramItsStreamsAndItsStatus) {
    const TemporaryFolder folder;
    const auto capture = [&](const char* script) {
        return run_assay({"capture", "-o", folder.path("c"), "--", "sh", "-c", script, "--kernel", "a b"}, "input");
    };
    const Outcome outcome = capture(R"(cat; echo " $0 $1"; head -c 4 "$CUDA_INJECTION64_PATH"; exit 7)");
    expect_outcome(outcome, 7, "nothing was captured");
    EXPECT_EQ(outcome.out, "input --kernel a b\n\177ELF");
    EXPECT_EQ(capture("kill -TERM $$").status, -15);

    ::setenv("ASSAY_CUPTI", "/absent/libcupti.so", 1);
    expect_outcome(capture("true"), 4, "nvidia-cuda-cupti");
    ::unsetenv("ASSAY_CUPTI");
}

TEST_F(StoredCapture, IsNotOverwrittenUnasked) {
    folder.write("all/notes.txt", "mine");
    expect_outcome(run_assay({"capture", "-o", folder.path("all"), "--", "true"}), 2, "--force");
    expect_outcome(run_assay({"capture", "-o", folder.path("all"), "--force", "--kernel", "(", "--", "true"}), 2,
                   "regular expression");
    EXPECT_THAT(folder.list("all"), ElementsAre("calls", "list", "notes.txt"));
    expect_outcome(run_assay({"capture", "-o", folder.path("all"), "--force", "--", "true"}), 4,
                   "nothing was captured");
    EXPECT_THAT(folder.list("all"), ElementsAre("notes.txt"));
}

}  // namespace
}  // namespace assay::test
