#include <functional>
#include <optional>
#include <random>
#include <regex>
#include <string>
#include <string_view>
#include <vector>

#include "harness.hpp"
#include "lang/cuda/ptxas.hpp"
#include "lang/sass/disassemble.hpp"
#include "lang/sass/encoder.hpp"
#include "lang/sass/layout.hpp"
#include "lang/toolkit.hpp"
#include "support/text.hpp"

namespace assay::test {
namespace {

using sass::Word;

Word random_word_of(const sass::Layout& layout, std::mt19937_64& random) {
    const Word free = layout.variable_bits.with(sass::field::schedule, 0);
    return {layout.pattern.low() | (random() & free.low()), layout.pattern.high() | (random() & free.high())};
}

/// Calls `visit` for seeded words of every layout. None of them is run.
void for_words_of_the_table(const std::function<void(Word, const sass::Instruction&)>& visit) {
    std::mt19937_64 random(1);
    for (unsigned opcode = 0; opcode < 1U << sass::field::operation.count; ++opcode) {
        for (const sass::Layout& layout : sass::layouts_of(opcode)) {
            int found = 0;
            for (int trial = 0; trial < 3000 && found < 8; ++trial) {
                const Word word = random_word_of(layout, random);
                if (const auto instruction = sass::decode(word); instruction && instruction->layout == &layout) {
                    visit(word, *instruction);
                    ++found;
                }
            }
            EXPECT_GT(found, 0) << layout.mnemonic;
        }
    }
}

TEST(SassTable, AssemblesWhatItPrints) {
    for_words_of_the_table([](Word word, const sass::Instruction& instruction) {
        const std::string text = sass::format_instruction(instruction, 0x100);
        EXPECT_EQ(failure_of([&] { EXPECT_EQ(sass::encode(text, 0x100), word) << text; }), "no error") << text;
    });
}

TEST(SassTable, IgnoresNoBit) {
    for_words_of_the_table([](Word word, const sass::Instruction& instruction) {
        const std::string text = sass::format_instruction(instruction, 0);
        for (unsigned bit = 0; bit < sass::field::schedule.first; bit += 1 + word.low() % 3) {
            if (const std::optional<sass::Instruction> other = sass::decode(word.with({bit, 1}, ~word.get({bit, 1})))) {
                EXPECT_NE(sass::format_instruction(*other, 0), text) << "bit " << bit;
            }
        }
        EXPECT_FALSE(sass::decode(word.with({127, 1}, 1)));
    });
}

TEST(SassTable, RefusesDamagedTextWithAnError) {
    std::mt19937_64 random(2);
    size_t refused = 0;
    for_words_of_the_table([&](Word /*word*/, const sass::Instruction& instruction) {
        constexpr std::string_view letters = "[]|.,+-!@ R0x`{";
        std::string text = sass::format_instruction(instruction, 0);
        text.replace(random() % text.size(), random() % 3, 1, letters[random() % letters.size()]);
        refused += failure_of([&] { sass::encode(text); }).starts_with("exit 2") ? 1 : 0;
    });
    EXPECT_GT(refused, 1000U);
}

/// Each instruction of a listing, without what the two printers write differently: spaces, reuse, and targets.
std::vector<std::string> instructions_in(const std::string& listing) {
    static const std::regex decoration(R"( |\.reuse|(BRA|BSSY|CALL|RET|LEPC|COLLECTIVE)\b.*)");
    static const std::regex relocation("32@(lo|hi).*");
    std::vector<std::string> instructions;
    for (const std::string_view line : split(listing, '\n')) {
        if (const size_t end = line.find(';'); end != std::string_view::npos && line.find("*/") < end) {
            const std::string text(line.substr(0, end).substr(line.find("*/") + 2));
            instructions.push_back(std::regex_replace(std::regex_replace(text, relocation, "0x0"), decoration, "$1"));
        }
    }
    return instructions;
}

TEST(SassTable, PrintsAsNvdisasmDoes) {
    const std::optional<std::string> ptxas = cuda::find_tool("ptxas");
    if (!ptxas || !cuda::find_tool("nvdisasm")) {
        GTEST_SKIP() << "there is no ptxas and nvdisasm here";
    }
    const TemporaryFolder folder;
    const Snippet arithmetic(R"(.shared .b64 cells[64]; rem.u64 w, x, y; div.rn.f64 q, f, g; ex2.approx.f16x2 h, i;
        cvt.rn.satfinite.e4m3x2.f32 e, a, b; mov.u32 s, cells; atom.shared.max.s32 m, [s], n; mbarrier.arrive.shared.b64 t, [s+8];
        bar.sync 1; shfl.sync.up.b32 u|p, n, 2, 0, -1; redux.sync.min.u32 r, n, n; @p red.global.add.f32 [x+8], a;
        mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {d0, d1}, {i, i}, {h}, {n, n})");
    const Snippet copies(R"(.reg .b32 n, s; .reg .b64 x, y, d; .reg .b128 w;
        cp.reduce.async.bulk.global.shared::cta.bulk_group.L2::cache_hint.add.f64 [x], [s], n, y;
        cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [s], [x, {n, n}], [s];
        cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [x, {n}], [s]; cp.async.bulk.commit_group;
        mov.b128 w, {x, y}; atom.exch.b128 w, [x], w; atom.shared.cas.b128 w, [s], w, w; mov.b128 {d, y}, w)",
                         {{{"n", "s", "x", "y"}}, {{"d"}}});
    for (const Snippet& snippet : {arithmetic, copies}) {
        const std::string code = Probe(open_device("model"), snippet).machine_code();
        const std::vector<std::string> ours = instructions_in(sass::list_instructions(code).value());
        EXPECT_GT(ours.size(), 50U);
        EXPECT_THAT(ours, testing::ElementsAreArray(instructions_in(sass::disassemble(code).value())));
    }
}

}  // namespace

}  // namespace assay::test
