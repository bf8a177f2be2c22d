#include <elf.h>

#include "resources/samples.hpp"
#include "support/bits.hpp"
#include "support/compression.hpp"

namespace assay::test {
namespace {

const std::string cubin_bytes = read_source("tests/data/capture-v1/calls/module.cubin");

/// One cubin under zstd, laid out as nvcc does it.
std::string fatbin_of(const std::string& cubin, uint64_t claimed_bytes) {
    const std::string packed = compress(cubin);
    std::string fatbin(16 + 64, '\0');
    store<uint64_t>(&fatbin[0], 0x0010'0001'ba55ed50);
    store<uint64_t>(&fatbin[8], 64 + packed.size());
    store<uint64_t>(&fatbin[16], 0x00000040'0101'0002);
    store<uint64_t>(&fatbin[24], packed.size());
    store<uint32_t>(&fatbin[32], packed.size());
    store<uint32_t>(&fatbin[44], 90);
    store<uint64_t>(&fatbin[56], 0x8011);
    store<uint64_t>(&fatbin[72], claimed_bytes);
    return fatbin + packed;
}

TEST(Inspect, ACaptureGivesItsKernelWithItsLaunch) {
    const Json kernels =
        json_from({"inspect", source_path("tests/data/capture-v1/calls"), "--format", "json"})["kernels"];
    ASSERT_EQ(kernels.size(), 1);
    EXPECT_EQ(kernels[0]["name"], "calls");
    EXPECT_EQ(kernels[0]["target"], "sm_90");
    EXPECT_EQ(kernels[0]["registers"], 28);
    EXPECT_EQ(kernels[0]["stack_bytes"], 48);
    EXPECT_EQ(kernels[0]["spills"], 0);
    EXPECT_EQ(kernels[0]["occupancy"]["threads"], 128);
}

TEST(Inspect, FiltersSortsAndPlots) {
    const TemporaryFolder folder;
    const Json all = json_from({"inspect", sample_cubin(), "--sort", "registers", "--format", "json"})["kernels"];
    ASSERT_EQ(all.size(), 2);
    EXPECT_TRUE(std::is_sorted(all.begin(), all.end(),
                               [](const Json& a, const Json& b) { return a["registers"] > b["registers"]; }));
    EXPECT_FALSE(all[0].contains("occupancy"));

    const Json chosen = json_from({"inspect", sample_cubin(), "--kernel", "^calls$", "--target", "SM_90", "--threads",
                                   "16x8", "--shared", "100000", "--plot", folder.path("p.svg"), "--format", "json"});
    ASSERT_EQ(chosen["kernels"].size(), 1);
    const Json& occupancy = chosen["kernels"][0]["occupancy"];
    EXPECT_EQ(occupancy["blocks"], 2);
    EXPECT_EQ(occupancy["limited_by"], Json({"shared_bytes"}));
    EXPECT_EQ(occupancy["next_step"]["at_most"]["shared_bytes"], 228 * 1024 / 3 - 1024);
    EXPECT_THAT(chosen["warnings"].dump(), HasSubstr("48 KiB"));
    EXPECT_THAT(folder.read("p.svg"), AllOf(HasSubstr(">calls<"), HasSubstr(">shared memory<")));

    EXPECT_THAT(ending_of({"inspect", sample_cubin(), "--threads", "2048"}), fails(0, "no launch"));
    EXPECT_THAT(ending_of({"inspect", sample_cubin(), "--target", "sm_80"}), fails(2, "there is code for sm_90"));
    EXPECT_THAT(run_assay({"inspect", "-"}, cubin_bytes).out, HasSubstr("walk_list"));
}

TEST(Inspect, RefusesWhatLiesWithItsPlace) {
    const TemporaryFolder folder;
    const auto ending = [&](const std::string& bytes) { return ending_of({"inspect", folder.write("file", bytes)}); };
    const std::string fatbin = fatbin_of(cubin_bytes, cubin_bytes.size());
    EXPECT_THAT(ending(fatbin), fails(0, "walk_list"));
    EXPECT_THAT(ending(fatbin + fatbin.substr(0, 100)),
                fails(2, fmt::format("at byte {}", fatbin.size()), "cut short"));
    EXPECT_THAT(ending(fatbin + "more"), fails(2, "no fatbin or bundle starts there"));
    EXPECT_THAT(ending(fatbin_of(cubin_bytes, uint64_t{1} << 40)), fails(2, "module at byte 80", "limit of 256 MiB"));
    EXPECT_THAT(ending(fatbin_of(cubin_bytes, 100)), fails(2, "damaged"));
    EXPECT_THAT(ending(fatbin_of(cubin_bytes, cubin_bytes.size() + 1)), fails(2, "that its header claims"));
    EXPECT_THAT(ending(cubin_bytes.substr(0, 2000)), fails(2, "cut short", "at offset"));
    EXPECT_THAT(ending(""), fails(2, "it is no cubin"));
    EXPECT_THAT(ending_of({"inspect", "/bin/sh"}), fails(2, "holds no GPU kernel"));
    EXPECT_THAT(ending_of({"inspect", folder.write("k", cubin_bytes), "--receipt", folder.path("k")}),
                fails(2, "is an input"));

    std::string overlapping = cubin_bytes;
    const auto header = load<Elf64_Ehdr>(overlapping.data());
    for (size_t index = 4; index < header.e_shnum; ++index) {
        store(&overlapping[header.e_shoff + index * sizeof(Elf64_Shdr)],
              Elf64_Shdr{.sh_type = SHT_PROGBITS, .sh_size = overlapping.size()});
    }
    EXPECT_THAT(ending(overlapping), fails(2, "times its size"));
}

TEST(Inspect, DamagedCubinsAndFatbinsAreReadOrRefused) {
    expect_damage_is_survived(cubin_bytes);
    expect_damage_is_survived(fatbin_of(cubin_bytes, cubin_bytes.size()));
}

TEST(Inspect, PtxWithNoCompilerSaysWhatToInstall) {
    if (try_device("cuda")) {
        GTEST_SKIP() << "the driver compiles PTX here";
    }
    const ProcessResult result = run_process(
        {"env", "PATH=/none", "CUDA_HOME=/none", program_path(), "inspect", source_path("examples/tile_chain.ptx")});
    EXPECT_EQ(result.status, 4);
    EXPECT_THAT(result.output, HasSubstr("cuda-nvcc-tools"));
}

TEST(HopperGpuInspect, CompilesPtxWithTheDriverWhereThereIsNoPtxas) {
    if (!hopper_gpu()) {
        GTEST_SKIP() << "there is no Hopper GPU here";
    }
    const TemporaryFolder folder;
    const ProcessResult result =
        run_process({"env", "PATH=/none", "CUDA_HOME=/none", program_path(), "inspect", "--target", "sm_90a",
                     folder.write("k.ptx", module_of({{"tiled", 1, "", 4000}}))});
    EXPECT_THAT(result.output, AllOf(HasSubstr("compiled with cuda:0"), HasSubstr(" 4000 ")));
}

}  // namespace
}  // namespace assay::test
