// Holds the cubin reader, the splice and the carrier's encodings to NVIDIA's tools, where they are installed.

#include <random>
#include <regex>

#include "harness.hpp"
#include "jobs/run/register_run.hpp"
#include "lang/modules.hpp"
#include "lang/sass/carrier.hpp"
#include "lang/sass/cubin.hpp"
#include "lang/sass/disassemble.hpp"
#include "lang/sass/splice.hpp"
#include "lang/sass/word_text.hpp"
#include "sass_words.hpp"

namespace assay::test {
namespace {

class WithCubins : public testing::Test {
protected:
    void SetUp() override {
        ptxas_ = find_program("ptxas", {"/usr/local/cuda/bin"}).value_or("");
        if (ptxas_.empty() || run_process({ptxas_, "--help"}).output.find("sm_120") == std::string::npos) {
            GTEST_SKIP() << "there is no ptxas of CUDA 12.8 or later here";
        }
    }

public:
    std::string assemble(const std::string& code, const std::string& target = "sm_90a") const {
        const ProcessResult result =
            run_process({ptxas_, "-arch=" + target, folder_.write("k.ptx", code), "-o", folder_.path("k.cubin")});
        EXPECT_EQ(result.status, 0) << result.output;
        return folder_.read("k.cubin");
    }

private:
    TemporaryFolder folder_;
    std::string ptxas_;
};

std::string module_with_array_of(uint32_t bytes) {
    return ".version 8.7\n.target sm_75\n.address_size 64\n.visible .func helper() { ret; }\n"
           ".entry k(.param .u8 a, .param .u64 b, .param .align 16 .b8 c[" +
           std::to_string(bytes) + "]) {}";
}

TEST_F(WithCubins, SignaturesFollowTheAlignmentRulesOnEveryGeneration) {
    for (const uint32_t bytes : {40, 8000}) {
        const std::string code = module_with_array_of(bytes);
        for (const std::string& module :
             {code, assemble(code, "sm_75"), assemble(code, "sm_90"), assemble(code, "sm_120")}) {
            const std::vector<KernelSignature> kernels = read_signatures(module);
            ASSERT_EQ(kernels.size(), 1);
            EXPECT_EQ(kernels[0].name, "k");
            EXPECT_THAT(kernels[0].parameters, ElementsAre(Parameter{0, 1}, Parameter{8, 8}, Parameter{16, bytes}));
        }
    }
}

TEST_F(WithCubins, EveryTruncationIsRefusedAndNoDamageCrashes) {
    const std::string cubin = assemble(module_with_array_of(40), "sm_90");
    for (size_t size = 4; size < cubin.size(); ++size) {
        ASSERT_THAT(failure_of([&] { read_signatures(cubin.substr(0, size)); }), fails(2, "cut short")) << size;
    }
    std::mt19937 random(1);
    for (int round = 0; round < 20000; ++round) {
        std::string damaged = cubin;
        damaged[4 + random() % (cubin.size() - 4)] = static_cast<char>(random());
        ASSERT_THAT(failure_of([&] { read_signatures(damaged); }), testing::AnyOf("no error", fails(2, "")));
    }
}

TEST_F(WithCubins, TheCarrierIsWhatNvdisasmReads) {
    const Snippet snippet(exit_word + " " + ex2_word, {{{"R4:f64", "P2"}}, {{"R1:f16", "P5"}}});
    const std::vector<sass::Word> words = sass::carrier_words(sass::parsed(snippet), 1024);
    const std::optional<std::string> listing =
        sass::disassemble(sass::splice(assemble(sass::shell_source(256)), words, 64));
    if (!listing) {
        GTEST_SKIP() << "there is no nvdisasm here";
    }
    const std::string text = std::regex_replace(*listing, std::regex(R"((/\*[^*]*\*/|\s)+)"), " ");
    for (const char* part : {
             "UMOV UR62, 0x0 ; ISETP.NE.U32.AND P0, PT, RZ, RZ, PT ;",
             ("CS2R R54, SRZ ; NOP ; ULDC.64 UR0, c[0x0][0x210] ; ULDC.64 UR2, c[0x0][0x218] ; ULDC.64 UR4, "
              "c[0x0][0x208] ;"),
             "S2R R58, SR_TID.X ; S2R R60, SR_CTAID.X ; LDC R56, c[0x0][RZ] ; LDC R59, c[0x0][0xc] ;",
             "IMAD R58, R60, R56, R58 ; IMAD R59, R59, R56, RZ ; LDC.64 R56, c[0x0][0x220] ;",
             "IMAD.WIDE.U32 R56, R58, 0x8, R56 ; LDG.E.64 R4, desc[UR60][R56.64] ;",
             "LDG.E.U8 R60, desc[UR60][R56.64] ; ISETP.NE.U32.AND P2, PT, R60, RZ, PT ;",
             "@!P0 BRA `(.L_x_0) ; MUFU.EX2 R1, R0 ; .L_x_0: NOP ;",
             "STG.E.U16 desc[UR60][R56.64], R1 ;",
             "SEL R60, RZ, 0x1, !P5 ; STG.E.U8 desc[UR60][R56.64], R60 ; EXIT ; .L_x_1: BRA `(.L_x_1)",
         }) {
        EXPECT_THAT(std::regex_replace(text, std::regex(" ?;"), " ;"), HasSubstr(part));
    }
    const std::vector<sass::Word> pasted = sass::parsed(Snippet(*listing)).words;
    EXPECT_EQ(std::vector(pasted.begin(), pasted.begin() + words.size()), words);
}

/// Compiles with ptxas, runs no code, and answers as if the words had set R1 to 7 and kept the pair R2 as it was.
class ScriptedGpu final : public Device {
public:
    explicit ScriptedGpu(const WithCubins& tools) : tools_(tools) {}

    [[nodiscard]] const DeviceInfo& info() const override { return info_; }

    Compilation compile(const Module& module) override {
        return {module.is_machine_code() ? module.code() : tools_.assemble(module.code())};
    }

    void run(const Launch& launch) override {
        const std::span<std::byte> outputs = launch.buffers.at(3).bytes;
        std::ranges::fill(outputs, std::byte{0});
        outputs[4] = std::byte{7};
        std::ranges::copy(launch.buffers.at(2).bytes, outputs.begin() + 8);
        launch.buffers.at(1).bytes[0] = std::byte{9};
    }

private:
    const WithCubins& tools_;
    DeviceInfo info_{.target = "sm_90a", .driver = "scripted", .is_hardware = true};
};

TEST_F(WithCubins, OnlyTheRegistersThatChangedAreKept) {
    const Probe probe(std::make_shared<ScriptedGpu>(*this), Snippet(ex2_word, {{{"R2:f64"}}}), {.group_size = 1});
    Rows inputs = probe.make_inputs(1);
    inputs.as<double>(0)[0] = 0.1;
    const RegisterRun run = run_registers(probe, inputs, true);
    EXPECT_THAT(run.outputs.columns(), ElementsAre(Column{"R1"}));
    EXPECT_EQ(run.outputs.get(0, 0), 7);
    EXPECT_EQ(run.scratch[1][0], 9);

    const sass::Cubin patched(probe.machine_code());
    EXPECT_EQ(load<uint32_t>(patched.kernels().at(0).register_count.data()), 255);
    EXPECT_THAT(sass::list_words(probe.machine_code()), HasSubstr(ex2_word));
    EXPECT_THAT(failure_of([&] { Probe(probe.device(), Snippet(ex2_word, {{{"R56"}}}), {.group_size = 1024}); }),
                fails(2, "R0 to R55"));
}

}  // namespace
}  // namespace assay::test
