#include "harness.hpp"
#include "jobs/common/variation.hpp"
#include "lang/sass/snippet.hpp"
#include "lang/sass/word_text.hpp"
#include "report/register_report.hpp"
#include "sass_words.hpp"
#include "support/text.hpp"

namespace assay::test {
namespace {

const sass::Word ex2(0x0000000000017308, 0x000e220000000800);

std::vector<sass::Word> words_in(const std::string& text) {
    return sass::parsed(Snippet(text, {.isa = Isa::sass})).words;
}

TEST(SassText, IsReadInEveryFormAndKnownForSass) {
    for (const std::string& text : {
             ex2_word,
             std::string("000E2200000008000000000000017308;"),
             std::string("# low, high\n0x0000000000017308, 0x000e220000000800 // ex2"),
             "/*0150*/ " + ex2_word,
             std::string("/* 0x0000000000017308 */ /* 0x000e220000000800 */"),
             std::string(
                 "\t.section\t.text.k,\"ax\",@progbits\n//-----\nk:\n.L_x_0:\n"
                 "  /*0150*/   MUFU.EX2 R1, R0 ;   /* 0x0000000000017308 */\r\n     /* 0x000e220000000800 */\n"),
         }) {
        EXPECT_THAT(words_in(text), ElementsAre(ex2)) << text;
        EXPECT_EQ(infer_isa(text), Isa::sass) << text;
    }
    EXPECT_EQ(infer_isa("add.u64 d, a, 0x0000000000017308; /* 0x0000000000017308 */"), Isa::ptx);
}

TEST(SassText, PointsAtWhatIsNoWord) {
    const auto failure = [](const std::string& text) { return failure_of([&] { words_in(text); }); };
    EXPECT_THAT(failure(ex2_word + "\n  FADD R1, R0, R0"), fails(2, "line 2, column 3", "all of it as text"));
    EXPECT_THAT(failure("0x7308"), fails(2, "4 hex digits"));
    EXPECT_THAT(failure("0x0000000000017308"), fails(2, "half a word"));
    EXPECT_THAT(failure("NOP; /* 0x0000000000007918 */\nNOP; /* 0x0000000000007918 */"),
                fails(2, "line 1", "half a word"));
    EXPECT_THAT(failure("// nothing"), fails(2, "no instruction word"));
    EXPECT_THAT(failure(sass::format_words(std::vector(16385, ex2))), fails(2, "line 16385", "limit"));
}

TEST(SassSnippet, NamesRegistersAndWatchesThoseOfAListing) {
    const Snippet typed(ex2_word, {{{"r2:f64", "P3", "R40"}}});
    EXPECT_THAT(typed.inputs(),
                ElementsAre(Column{"r2", ValueType::f64}, Column{"P3", ValueType::pred}, Column{"R40"}));
    EXPECT_EQ(typed.outputs().size(), 41 + 7);
    EXPECT_EQ(
        Snippet("LDG R76, desc[UR90][R2.64]; /* 0x0000000000017308 */\n/* 0x000e220000000800 */").outputs().size(),
        80 + 7);

    const auto failure = [](const std::vector<std::string>& inputs) {
        return failure_of([&] { Snippet(ex2_word, {inputs}); });
    };
    EXPECT_THAT(failure({"a"}), fails(2, "name R0 to R245"));
    EXPECT_THAT(failure({"P7"}), fails(2, "P0 to P6"));
    EXPECT_THAT(failure({"R1:f64"}), fails(2, "even"));
    EXPECT_THAT(failure({"R0:u64", "r1"}), fails(2, "R1 twice"));
    EXPECT_THAT(failure({"P0:f32"}), fails(2, "pred"));
}

TEST(SassSnippet, IsPerThreadOnlyWhereEveryWordIsKnownToBe) {
    EXPECT_TRUE(Snippet(ex2_word + " " + nop_word).code().is_per_thread);
    EXPECT_FALSE(Snippet(ex2_word + " 0x000e2e00000021000000000000007919").code().is_per_thread);  // S2R R0, SR_TID.X
    EXPECT_FALSE(Snippet("0x000fe2000f8e02ff0000000503027c24").code().is_per_thread);  // IMAD R2, R3, UR5, RZ
}

TEST(Variation, ChangesOnlyItsField) {
    const Snippet two(nop_word + " " + ex2_word, {{{"R0:f32"}}, {{"R1"}}});
    const Variation across_halves = Variation::parse("65:62@2", two);
    const Snippet varied = across_halves.apply(two, 0b1001).first;
    EXPECT_EQ(across_halves.values(), 16);
    EXPECT_EQ(varied.text(), nop_word + "\n0x000e2200000008024000000000017308");
    EXPECT_EQ(varied.inputs(), two.inputs());

    const auto failure = [&](const char* text) { return failure_of([&] { Variation::parse(text, two); }); };
    EXPECT_THAT(failure("3:4"), fails(2, "say which"));
    EXPECT_THAT(failure("0:16@1"), fails(2, "limit of 16"));
    EXPECT_THAT(failure("128@1"), fails(2, "127"));
    EXPECT_THAT(failure("1@3"), fails(2, "word"));
}

TEST(RegisterReport, ShowsFloatsIntegersAndTheScratchThatWasWritten) {
    RegisterRun run{.inputs = Rows({{"R0"}}, 2), .outputs = Rows({{"R1"}, {"P0", ValueType::pred}}, 2)};
    run.inputs.set(0, 0, 0x40000000);
    run.outputs.set(0, 0, 0xbfc00000);
    run.outputs.set(1, 0, 0xfffffffe);
    run.outputs.set(1, 1, 1);
    run.scratch[1][6] = 0xabc;
    EXPECT_THAT(split(registers_as_text(run), '\n'),
                ElementsAre("thread    R0 before         R1                 P0",
                            "0         40000000 (2.0)    bfc00000 (-1.5)    0",
                            "1         00000000 (0)      fffffffe (-2)      1",
                            "buffer 1 +0x010: 00000000 00000000 00000abc 00000000", ""));
}

TEST(SassCommands, SayWhatIsMissing) {
    const TemporaryFolder folder;
    const auto expect = [](std::vector<std::string> arguments, int status, const char* words) {
        arguments.insert(arguments.end(), {"-d", "model"});
        const Outcome outcome = run_assay(arguments);
        EXPECT_EQ(outcome.status, status) << words;
        EXPECT_THAT(outcome.err, HasSubstr(words));
    };
    expect({"run", "-b", folder.write("two.bin", std::string(32, 1))}, 4, "does not know this word");
    expect({"run", "-b", folder.write("short.bin", std::string(17, 1))}, 2, "17 bytes");
    expect({"run", "-b", folder.write("k.cubin", "\177ELF")}, 2, "whole module");
    expect({"run", ex2_word, "--edges"}, 2, "--in R0");
    expect({"run", ex2_word, "-r", "1 x"}, 2, "row 1");
    expect({"run", "not.b32 d, a", "a=1", "--vary", "1:2"}, 2, "for raw words");
    expect({"diff", "not.b32 d, a", ex2_word, "--in", "a", "--all"}, 2, "--in-b R0");
    expect({"run", "CS2R R0, SR_CLOCKHI"}, 4, "SR_CLOCKHI");
    expect({"run", "FADD R1, R0"}, 2, "needs more operands");
    expect({"run", "FADD.RZ.FTZ R1, R0, R0"}, 2, "in the order of a listing");
    expect({"run", "NOP\nIADD3 R1, -R0, -R2, RZ"}, 2, "line 2");
    expect({"run", "DADD R0, R2, 0.1"}, 2, "'0.1' as operand 3");
    expect({"run", "BRA nowhere"}, 2, "'nowhere'");
    expect({"run", "--isa", "sass", "fadd R1, R0, R0"}, 2, "capitals");
}

}  // namespace
}  // namespace assay::test
