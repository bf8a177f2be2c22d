#include <fcntl.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <numeric>

#include "harness.hpp"
#include "support/files.hpp"
#include "support/sha256.hpp"

namespace assay::test {
namespace {

using Arguments = std::vector<std::string>;

Outcome on_model(Arguments arguments, std::string_view input = {}) {
    arguments.insert(arguments.end(), {"-d", "model"});
    return run_assay(arguments, input);
}

/// In the form of `failure_of`. Nothing may have gone to standard output.
std::string failure(const Outcome& outcome) {
    EXPECT_EQ(outcome.out, "");
    return "exit " + std::to_string(outcome.status) + ": " + outcome.err;
}

TEST(RunCommand, TakesRowsInEachWay) {
    const TemporaryFolder folder;
    const std::string code = "sub.s16 d, a, b";
    const std::string expected = "0001\nfffc\n";
    const auto hex = [](Arguments arguments, std::string_view input = {}) {
        arguments.insert(arguments.begin(), {"run", "--format", "hex"});
        return on_model(arguments, input).out;
    };
    EXPECT_EQ(hex({code, "a=3,-2", "b=2"}), expected);
    EXPECT_EQ(hex({code, "-r", "3 2", "-r", "-2,2"}), expected);
    EXPECT_EQ(hex({code, "b=2", "-r", "3", "-r", "-2"}), expected);
    EXPECT_EQ(hex({code, "--rows", "-", "--hex-input"}, "3 2\nFFFE 2\n"), expected);
    EXPECT_EQ(hex({"-", "--rows", folder.write("rows", "b a\n2 3\n2 -2")}, code), expected);
    EXPECT_EQ(hex({"@" + folder.write("code", code), "--in", "b,a", "-r", "2 3", "-r", "2 -2"}), expected);
    EXPECT_EQ(hex({"@p not.pred d, q", "--edges"}), "0\n0\n1\n0\n");
}

TEST(RunCommand, WritesEachFormat) {
    const TemporaryFolder folder;
    const Arguments question = {"run", "add.f32 a, a, b", "a=1.5", "b=-2"};
    const auto with = [&](const Arguments& more) {
        Arguments all = question;
        all.insert(all.end(), more.begin(), more.end());
        return on_model(all);
    };
    EXPECT_EQ(with({"--format", "csv"}).out,
              "a,b,a.out,a.value,b.value,a.out.value\n0x3fc00000,0xc0000000,0xbf000000,1.5,-2,-0.5\n");
    const nlohmann::json result = nlohmann::json::parse(with({"--format", "json"}).out);
    EXPECT_EQ(result["schema_version"], 1);
    EXPECT_EQ(result["rows"][0]["outputs"]["a"], "bf000000");
    EXPECT_EQ(result["receipt"]["target"], "sm_90a");
    EXPECT_EQ(result["receipt"]["snippet_sha256"], sha256_hex("add.f32 a, a, b"));
    EXPECT_EQ(result["receipt"]["inputs_sha256"], sha256_hex(Sha256().add({"\0\0\xc0\x3f\0\0\0\xc0", 8}).finish()));

    const Outcome to_file = with({"-o", folder.path("out.npy"), "--show-code"});
    EXPECT_EQ(to_file.out, "");
    EXPECT_THAT(to_file.err, AllOf(HasSubstr("origin: model"), HasSubstr("ld.global.b32 b,")));
    EXPECT_THAT(folder.read("out.npy"), testing::EndsWith(std::string("\n\0\0\0\xbf", 5)));
}

TEST(RunCommand, ShowsCodeWithoutValues) {
    const Outcome outcome = on_model({"run", "not.b32 d, a", "--show-code"});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr("not.b32 d, a;"));
}

TEST(RunCommand, StreamsManyRowsInOrder) {
    const TemporaryFolder folder;
    on_model({"run", "mov.u32 d, a", "--all", "--range", "a=0:1999999", "-o", folder.path("counted.npy")});
    on_model({"run", "add.u32 d, a, 1", "--rows", folder.path("counted.npy"), "-o", folder.path("next.npy")});
    std::vector<uint32_t> expected(2000000);
    std::iota(expected.begin(), expected.end(), 1);
    EXPECT_TRUE(folder.read("next.npy").ends_with(as_text(std::as_bytes(std::span(expected)))));
}

TEST(RunCommand, KeepsAnEarlierResultWhenItFails) {
    const TemporaryFolder folder;
    const std::string path = folder.write("result", "precious");
    EXPECT_EQ(on_model({"run", "not.b32 d, a", "--rows", "-", "-o", path}, "1\nx\n").status, 2);
    EXPECT_EQ(folder.read("result"), "precious");
    EXPECT_THAT(folder.list(), ElementsAre("result"));
}

TEST(Commands, BadInputGetsItsExitCodeAndOneMessage) {
    const std::string add = "add.f32 d, a, b";
    EXPECT_THAT(failure(on_model({"run", "addd.f32 d, a, b", "a=1", "b=1"})),
                fails(4, "unknown instruction", "column 1"));
    EXPECT_THAT(failure(on_model({"run", add, "a=1e99", "b=1"})), fails(2, "input a", "does not fit"));
    EXPECT_THAT(failure(on_model({"run", add, "-r", "1"})), fails(2, "row 1", "short"));
    EXPECT_THAT(failure(on_model({"run", add, "a=3f800000", "b=1"})), fails(2, "0x3f800000", "--hex-input"));
    EXPECT_THAT(failure(on_model({"run", add, "a=1"})), fails(2, "input 'b' has no value"));
    EXPECT_THAT(failure(on_model({"run", add, "a=1", "b=1", "c=1"})), fails(2, "no input 'c'"));
    EXPECT_THAT(failure(on_model({"run", add, "a=1,2", "b=1,2,3"})), fails(2, "3 values and another has 2"));
    EXPECT_THAT(failure(on_model({"run", add, "--edges", "-r", "1 2"})), fails(2, "exclude"));
    EXPECT_THAT(failure(on_model({"run", add, "--edges", "--opt", "4"})), fails(2, "--opt"));
    EXPECT_THAT(failure(on_model({"run", add, "--edges", "--frob"})), fails(2, "--frob", "--help"));
    EXPECT_THAT(failure(on_model({"run", "@absent.ptx"})), fails(2, "cannot read absent.ptx"));
    EXPECT_THAT(failure(on_model({"run", "again: bra again", "--timeout", "0.05"})), fails(3, "time-out", "column 8"));
    EXPECT_THAT(failure(on_model({"run", "ld.global.u32 d, [a]", "a=16"})), fails(3, "address 0x10"));
    EXPECT_THAT(failure(on_model({"diff", add, "--edges"})), fails(2, "no side B"));
    EXPECT_THAT(failure(on_model({"diff", add, add, "--all"})), fails(2, "2^64", "--random"));
    EXPECT_THAT(failure(run_assay({"run", add, "--edges", "-d", "cuda:99"})), fails(4, "cuda:99", "assay devices"));
    EXPECT_THAT(failure(run_assay({"run", add, "--edges", "-d", "abacus"})), fails(2, "no device called"));
    EXPECT_THAT(failure(run_assay({})), fails(2, "no command"));
}

TEST(Commands, HaveHelpWithExamples) {
    for (const std::string command : {"devices", "run", "diff", "record", "check"}) {
        const Outcome help = run_assay({command, "--help"});
        EXPECT_EQ(help.status, 0);
        EXPECT_THAT(help.out, HasSubstr("Examples:\n  assay " + command));
    }
    EXPECT_EQ(nlohmann::json::parse(run_assay({"devices", "--format", "json"}).out)["devices"].back()["device"],
              "model:gfx1201");
}

TEST(DiffCommand, ReportsInJsonWithCommandsThatReproduce) {
    const Outcome outcome = on_model({"diff", "shl.b32 d, a, b // it's $HOME", "and.b32 n, b, 31; shl.b32 d, a, n",
                                      "a=1", "--all", "--range", "b=0:99", "--format", "json"});
    EXPECT_EQ(outcome.status, 1);
    const nlohmann::json report = nlohmann::json::parse(outcome.out);
    EXPECT_EQ(report["inputs"], 100);
    EXPECT_EQ(report["different"], 68);
    EXPECT_EQ(report["exhaustive"], true);
    EXPECT_EQ(report["max_ulp"], 0x80000000);
    EXPECT_EQ(report["examples"][0]["inputs"]["b"], "00000020");
    for (const std::string side : {"a", "b"}) {
        const std::string command =
            "assay() { \"$0\" \"$@\"; }; " + report["reproduce"][side].get<std::string>() + " -q --format hex";
        EXPECT_EQ(run_process({"sh", "-c", command, program_path()}).output,
                  report["examples"][0][side]["d"].get<std::string>() + "\n");
    }
}

TEST(DiffCommand, ExitsWithZeroOnlyForTheSame) {
    EXPECT_THAT(on_model({"diff", "not.b16 d, a", "xor.b16 d, a, -1", "--all"}).out,
                HasSubstr("same on 65,536 inputs (exhaustive)"));
    EXPECT_THAT(on_model({"diff", "not.b16 d, a", "xor.b16 d, a, -1", "--random", "2^10"}).out,
                HasSubstr("1,024 inputs (a sample, not a proof)"));
    EXPECT_EQ(on_model({"diff", "add.rn.f32 d, a, b", "add.rp.f32 d, a, b", "-r", "1 1e-20"}).status, 1);
    EXPECT_EQ(on_model({"diff", "add.rn.f32 d, a, b", "add.rp.f32 d, a, b", "-r", "1 1e-20", "--ulp", "1"}).status, 0);
}

TEST(DiffCommand, StopsCleanlyOnCtrlC) {
    const TemporaryFolder folder;
    const Descriptor errors(::open(folder.write("errors", "").c_str(), O_WRONLY));
    Process sweep({program_path(), "diff", "not.b32 d, a", "not.b32 d, a", "--random", "2^40", "-d", "model",
                   "--show-code", "-o", folder.path("report")},
                  {{errors.get(), 2}});
    ASSERT_TRUE(eventually([&] { return !folder.read("errors").empty(); }));
    ::usleep(300000);
    ::kill(sweep.id(), SIGINT);
    EXPECT_EQ(sweep.wait(), 130);
    EXPECT_THAT(folder.read("errors"), HasSubstr("assay: interrupted"));
    EXPECT_THAT(folder.list(), ElementsAre("cache", "errors"));
}

TEST(RecordCommand, MakesARecordingThatCheckTakes) {
    const TemporaryFolder folder;
    const std::string suite =
        folder.write("suite", "[all]\r\ncode = not.b16 d, a\r\ninputs = all\r\n[other]\r\ncode = not.b32 d, a\r\n");
    const std::string recording = folder.path("recording");
    EXPECT_EQ(on_model({"record", suite, "-o", recording}).status, 0);
    EXPECT_THAT(failure(on_model({"record", suite, "-o", recording})), fails(2, "--force"));
    const Outcome checked = on_model({"check", recording, "--only", "a*", "--format", "json"});
    EXPECT_EQ(checked.status, 0);
    EXPECT_EQ(nlohmann::json::parse(checked.out)["probes"].size(), 1);
    EXPECT_EQ(nlohmann::json::parse(checked.out)["probes"][0]["exhaustive"], true);
    EXPECT_THAT(failure(on_model({"check", recording, "--only", "b*"})), fails(2, "no probe"));
    EXPECT_THAT(failure(on_model({"check", suite})), fails(2, "not a recording"));
}

}  // namespace
}  // namespace assay::test
