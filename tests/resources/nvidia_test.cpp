// Holds what `inspect` reads to ptxas's own report and to cuobjdump, where they are installed.

#include <filesystem>
#include <regex>

#include "lang/toolkit.hpp"
#include "resources/samples.hpp"
#include "support/text.hpp"

namespace assay::test {
namespace {

using resources::Kernel;

const std::string calling_kernels = R"(
.func (.param .b32 r) deep(.param .b32 n) {
  .reg .b32 a, b; .reg .pred p;
  ld.param.b32 a, [n]; setp.lt.u32 p, a, 2; @p bra done; sub.u32 a, a, 1;
  { .param .b32 i, o; st.param.b32 [i], a; call (o), deep, (i); ld.param.b32 b, [o]; }
  { .param .b32 i, o; st.param.b32 [i], b; call (o), deep, (i); ld.param.b32 b, [o]; }
  mul.lo.u32 a, a, b;
done: st.param.b32 [r], a; ret;
}
.visible .entry recurses(.param .u64 p) {
  .reg .b64 a; .reg .b32 v; ld.param.u64 a, [p]; ld.global.u32 v, [a];
  { .param .b32 i, o; st.param.b32 [i], v; call (o), deep, (i); ld.param.b32 v, [o]; }
  st.global.u32 [a], v;
}
.visible .entry _Z5arrayPfc(.param .u64 p, .param .u8 c) {
  .local .align 4 .b8 table[256]; .reg .b64 a, i, t; .reg .b32 v;
  ld.param.u64 a, [p]; ld.global.u64 i, [a]; mov.u64 t, table; add.u64 i, i, t;
  st.local.u32 [i], 1; ld.local.u32 v, [table+8]; st.global.u32 [a], v;
}
)";

class WithToolkit : public testing::Test {
protected:
    void SetUp() override {
        if (ptxas.empty() || run_process({ptxas, "--help"}).output.find("sm_120f") == std::string::npos) {
            GTEST_SKIP() << "there is no ptxas of CUDA 12.9 or later here";
        }
    }

    static std::string run(const std::vector<std::string>& command) {
        const ProcessResult result = run_process(command);
        EXPECT_EQ(result.status, 0) << result.output;
        return result.output;
    }

    TemporaryFolder folder;
    const std::string ptxas = cuda::find_tool("ptxas").value_or("");
    const std::string source = folder.write("k.ptx", module_of({{"plain"},
                                                                {"spilling", 60, ".maxnreg 32"},
                                                                {"tiled", 40, ".maxntid 16, 8, 2", 4096, 5},
                                                                {"fixed", 1, ".reqntid 96"}}) +
                                                         calling_kernels);
    const std::string cubin = folder.path("k.cubin");
};

/// The number beside `words` in ptxas's report on a kernel, which leaves out some zeros.
uint64_t reported(const std::string& report, const std::string& kernel, const std::string& words) {
    const size_t start = report.find("Compiling entry function '" + kernel + "'");
    const std::string part = report.substr(start, report.find("Compiling", start + 1) - start);
    std::smatch match;
    return std::regex_search(part, match, std::regex("([0-9]+) " + words)) ? std::stoull(match[1]) : 0;
}

TEST_F(WithToolkit, ResourcesAreThoseThatPtxasReportsOnEveryGeneration) {
    for (const std::string target :
         {"sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_90a", "sm_100", "sm_100a", "sm_120"}) {
        const std::string report = run({ptxas, "-v", "-arch=" + target, source, "-o", cubin});
        std::map<std::string, Kernel> kernels;
        for (const Kernel& kernel : kernels_in(cubin)) {
            SCOPED_TRACE(target + " " + kernel.symbol);
            kernels[kernel.name] = kernel;
            EXPECT_EQ(kernel.target, target);
            EXPECT_EQ(kernel.registers, reported(report, kernel.symbol, "registers"));
            EXPECT_EQ(kernel.static_shared_bytes, reported(report, kernel.symbol, "bytes smem"));
            EXPECT_EQ(kernel.barriers, reported(report, kernel.symbol, "barriers"));
            EXPECT_EQ(kernel.has_dynamic_stack, kernel.name == "recurses");
            if (!kernel.has_dynamic_stack) {
                EXPECT_EQ(kernel.stack_bytes, reported(report, kernel.symbol, "bytes stack frame"));
                EXPECT_EQ(kernel.spill_store_bytes, reported(report, kernel.symbol, "bytes spill stores"));
                EXPECT_EQ(kernel.spill_load_bytes, reported(report, kernel.symbol, "bytes spill loads"));
            }
        }
        ASSERT_EQ(kernels.size(), 6);
        EXPECT_GT(kernels["spilling"].spills, 0);
        EXPECT_EQ(kernels["recurses"].spills, std::nullopt);
        EXPECT_EQ(kernels["tiled"].thread_bound, 256);
        EXPECT_EQ(kernels["fixed"].required_threads, 96);

        const Kernel& array = kernels.at("array(float*, char)");
        EXPECT_EQ(array.stack_bytes, 256);
        EXPECT_EQ(array.spills, 0);
        EXPECT_THAT(array.parameters, ElementsAre(Parameter{0, 8}, Parameter{8, 1}));
    }
}

TEST_F(WithToolkit, FatbinsAndLibrariesHoldTheSameKernels) {
    const std::optional<std::string> nvcc = cuda::find_tool("nvcc");
    if (!nvcc) {
        GTEST_SKIP() << "there is no nvcc here";
    }
    const std::string code =
        folder.write("k.cu", "__global__ void k(int* p) { __shared__ int s[99]; s[*p] = 1; *p = s[2]; }");
    std::string built = folder.path("built");
    const auto build = [&](const std::string& flags) {
        run(command_words(
            fmt::format("{} {} {} -o {}", shell_word(*nvcc), flags, shell_word(code), shell_word(built))));
        return built;
    };
    for (const std::string flags :
         {"-fatbin --compress-mode=none", "-fatbin -Xfatbin=-compress-all --compress-mode=speed",
          "-shared -Xcompiler=-fPIC -Xfatbin=-compress-all --compress-mode=size"}) {
        std::vector<std::string> found;
        for (const Kernel& kernel : kernels_in(build(
                 flags +
                 " -gencode=arch=compute_90a,code=[sm_90a,compute_90a] -gencode=arch=compute_120f,code=sm_120f"))) {
            found.push_back(fmt::format("{} {} {}", kernel.name, kernel.target, kernel.static_shared_bytes));
        }
        EXPECT_THAT(found, testing::UnorderedElementsAre("k(int*) sm_90a 396", "k(int*) sm_120f 396")) << flags;
    }
    EXPECT_THAT(ending_of({"inspect", build("-c -gencode=arch=compute_80,code=compute_80")}),
                fails(0, "sm_80", "PTX was compiled with"));
    EXPECT_THAT(ending_of({"inspect", build("-c -rdc=true")}), fails(4, "not linked yet"));
}

TEST_F(WithToolkit, PtxIsCompiledForEachTargetAndItsErrorsHaveALine) {
    const Json kernels =
        json_from({"inspect", source, "--kernel", "^til", "--target", "sm_86,sm_90a", "--format", "json"})["kernels"];
    ASSERT_EQ(kernels.size(), 2);
    EXPECT_EQ(kernels[1]["target"], "sm_90a");
    EXPECT_EQ(kernels[1]["static_shared_bytes"], 4096);
    EXPECT_THAT(ending_of({"inspect", folder.write("marked.ptx", "\xef\xbb\xbf" + module_of({{"plain"}}))}),
                fails(0, "plain"));
    EXPECT_THAT(ending_of({"inspect", folder.write("bad.ptx", module_of({}) + ".entry k() { nonsense; }")}),
                fails(2, "bad.ptx", "line 4"));
    EXPECT_THAT(ending_of({"inspect", source, "--target", "sm_999"}), fails(4, "sm_999"));
}

class VendorLibrary : public testing::TestWithParam<std::string> {};

TEST_P(VendorLibrary, EveryKernelAgreesWithCuobjdump) {
    const std::string library = fmt::format("{}/lib64/lib{}.so", cuda::toolkit_folder(), GetParam());
    const std::optional<std::string> cuobjdump = cuda::find_tool("cuobjdump");
    if (!cuobjdump || !std::filesystem::exists(library)) {
        GTEST_SKIP() << "this needs cuobjdump and " << library;
    }
    const std::string listing = run_process({*cuobjdump, "--dump-resource-usage", library}).output;
    std::vector<std::string> expected;
    std::string_view target;
    std::string_view symbol;
    for (const std::string_view line : split(listing, '\n')) {
        if (const std::vector<std::string_view> parts = words(line); line.starts_with("arch = ")) {
            target = parts[2];
        } else if (line.starts_with(" Function ")) {
            symbol = parts[1];
        } else if (line.starts_with("  REG:")) {
            expected.push_back(fmt::format("{} {} {} {} {}", target, symbol, parts[0], parts[1], parts[2]));
        }
    }
    std::vector<std::string> found;
    for (const Kernel& kernel : kernels_in(library)) {
        const bool counts_reserve = std::stoi(kernel.target.substr(3)) >= 90;
        found.push_back(fmt::format("{} {}: REG:{} STACK:{} SHARED:{}", kernel.target, kernel.symbol, kernel.registers,
                                    kernel.stack_bytes, kernel.static_shared_bytes + (counts_reserve ? 1024 : 0)));
    }
    // With no shared memory of its own, a kernel has the reserve in cuobjdump's figure or nothing.
    for (std::vector<std::string>* lines : {&expected, &found}) {
        for (std::string& line : *lines) {
            if (std::stoi(line.substr(3)) >= 90 && line.ends_with("SHARED:0")) {
                line.replace(line.size() - 1, 1, "1024");
            }
        }
        std::ranges::sort(*lines);
    }
    ASSERT_GT(expected.size(), 1000);
    ASSERT_EQ(found.size(), expected.size());
    for (size_t index = 0; index < found.size(); ++index) {
        ASSERT_EQ(found[index], expected[index]);
    }
    std::cout << found.size() << " kernels agree\n";
}

INSTANTIATE_TEST_SUITE_P(Toolkit, VendorLibrary, testing::Values("curand", "cublasLt"),
                         [](const auto& run) { return run.param; });

}  // namespace
}  // namespace assay::test
