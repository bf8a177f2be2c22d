// Holds what `inspect` reads of AMD's code objects to llvm-readelf and to the compiler's remarks.

#include <random>

#include "resources/occupancy.hpp"
#include "resources/samples.hpp"
#include "support/text.hpp"

namespace assay::test {
namespace {

using resources::Kernel;
using Fields = std::map<std::string, std::map<std::string, std::string>>;  // By kernel and key.

/// Kernels that hold on to registers and memory at random.
std::string hip_source(int count, bool has_accumulators) {
    std::mt19937 random(4);
    std::string text = R"(#define KERNEL extern "C" __attribute__((global))
KERNEL __attribute__((amdgpu_num_vgpr(24))) void spilling(volatile float* p, char c, double d) {
  float a[80];
  _Pragma("unroll") for (int i = 0; i < 80; ++i) a[i] = p[i + __builtin_amdgcn_workitem_id_x()];
  _Pragma("unroll") for (int i = 0; i < 80; ++i) p[i] = a[79 - i] + c + d;
}
KERNEL __attribute__((amdgpu_flat_work_group_size(1, 64), amdgpu_waves_per_eu(1, 2))) void held_back(int* p) { *p = 1; }
)";
    for (int index = 0; index < count; ++index) {
        const unsigned threads = random() % 2 == 0 ? 32 << random() % 6 : 1 + random() % 1024;
        const unsigned most_registers = threads > 256 ? 60 : 250;
        const unsigned floats = 1 + random() % (16384 >> random() % 10);
        const unsigned vector = random() % most_registers;
        const unsigned scalar = random() % 2 == 0 ? 90 + random() % 10 : random() % 30;
        const std::string accumulator =
            has_accumulators && index % 2 == 0 ? fmt::format(", \"a{}\"", random() % most_registers) : "";
        text += fmt::format(R"(KERNEL __attribute__((amdgpu_flat_work_group_size(1, {}))) void k{}(volatile int* p) {{
  __attribute__((shared)) volatile int tile[{}]; tile[*p] = 1; asm volatile("" ::: "v{}", "s{}"{});
}}
)",
                            threads, index, floats, vector, scalar, accumulator);
    }
    return text;
}

Fields remarks_in(const std::string& output) {
    Fields fields;
    std::string kernel;
    for (std::string_view line : split(output, '\n')) {
        if (const size_t start = line.find("remark:"); start != std::string_view::npos) {
            const std::vector<std::string_view> parts = split(line.substr(start, line.find(" [-R") - start), ':');
            kernel = trim(parts[1]) == "Function Name" ? trim(parts[2]) : kernel;
            fields[kernel][std::string(trim(parts[1]))] = trim(parts[2]);
        }
    }
    return fields;
}

Fields notes_in(const std::string& output) {
    std::vector<std::map<std::string, std::string>> entries;
    for (const std::string_view line : split(output, '\n')) {
        entries.resize(entries.size() + (line.starts_with("  - .") ? 1 : 0));
        if (line.starts_with("  - .") || line.starts_with("    .")) {
            const std::vector<std::string_view> parts = split(line.substr(4), ':');
            entries.back()[std::string(parts[0])] = trim(parts[1]);
        }
    }
    Fields fields;
    for (auto& entry : entries) {
        fields[entry[".name"]] = entry;
    }
    return fields;
}

class WithClang : public testing::Test {
protected:
    void SetUp() override {
        for (const char* tool : {"clang-19", "clang-offload-bundler-19", "ld.lld-19", "llvm-readelf-19"}) {
            if (!find_program(tool)) {
                GTEST_SKIP() << "there is no " << tool << " here";
            }
        }
    }

    /// Returns what the compiler said.
    std::string build(const std::string& source, const std::string& flags) {
        std::vector<std::string> command = command_words("clang-19 -x hip -nogpulib -nogpuinc -O2 " + flags);
        command.insert(command.end(), {folder.write("k.hip", source), "-o", built});
        const ProcessResult result = run_process(command);
        EXPECT_EQ(result.status, 0) << result.output;
        return result.output;
    }

    TemporaryFolder folder;
    const std::string built = folder.path("built");
};

class AmdTarget : public WithClang, public testing::WithParamInterface<std::string> {};

TEST_P(AmdTarget, AgreesWithTheNotesAndTheRemarks) {
    constexpr int count = 120;
    const std::string target(words(GetParam()).front());
    const Fields remarks = remarks_in(
        build(hip_source(count, target.starts_with("gfx9")),
              "--cuda-device-only --no-gpu-bundle-output -Rpass-analysis=kernel-resource-usage --offload-arch=" +
                  GetParam()));
    const Fields notes = notes_in(run_process({"llvm-readelf-19", "--notes", built}).output);
    const std::vector<Kernel> kernels = kernels_in(built);
    ASSERT_EQ(kernels.size(), count + 2);
    for (const Kernel& kernel : kernels) {
        SCOPED_TRACE(kernel.name);
        const auto noted = [&](const char* key) {
            const auto found = notes.at(kernel.name).find(key);
            return found == notes.at(kernel.name).end() ? std::nullopt : resources::Amount(std::stoull(found->second));
        };
        EXPECT_EQ(kernel.target, target);
        EXPECT_EQ(kernel.registers, noted(".vgpr_count"));
        EXPECT_EQ(kernel.scalar_registers, noted(".sgpr_count"));
        EXPECT_EQ(kernel.accumulator_registers, noted(".agpr_count"));
        EXPECT_EQ(kernel.static_shared_bytes, noted(".group_segment_fixed_size"));
        EXPECT_EQ(kernel.stack_bytes, noted(".private_segment_fixed_size"));
        EXPECT_EQ(kernel.vector_spills, noted(".vgpr_spill_count"));
        EXPECT_EQ(kernel.scalar_spills, noted(".sgpr_spill_count"));
        EXPECT_EQ(kernel.thread_bound, noted(".max_flat_workgroup_size"));
        EXPECT_EQ(kernel.parameter_bytes, noted(".kernarg_segment_size"));
        EXPECT_EQ(kernel.warp_size, noted(".wavefront_size"));
        EXPECT_EQ(kernel.in_wgp_mode, noted(".workgroup_processor_mode") == 1);
        EXPECT_EQ(waves_per_simd_of(kernel), std::stoull(remarks.at(kernel.name).at("Occupancy [waves/SIMD]")));
    }
    EXPECT_GT(kernels.front().spills, 0);
    EXPECT_THAT(kernels.front().parameters, ElementsAre(Parameter{0, 8}, Parameter{8, 1}, Parameter{16, 8}));
}

INSTANTIATE_TEST_SUITE_P(Amd, AmdTarget,
                         testing::Values("gfx90a", "gfx942:xnack-", "gfx1030", "gfx1036 -mwavefrontsize64", "gfx1100",
                                         "gfx1101 -mwavefrontsize64 -mcumode", "gfx1102 -mcumode", "gfx1103", "gfx1150",
                                         "gfx1151", "gfx1152", "gfx1200 -mwavefrontsize64", "gfx1201"),
                         [](const auto& run) { return run.param.substr(0, run.param.find_first_of(" :")); });

TEST_F(WithClang, BundlesAndHostObjectsHoldEachTarget) {
    const std::string declarations = R"(struct dim3 { unsigned x, y, z; }; typedef struct Stream* hipStream_t;
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, hipStream_t);
__attribute__((global)) void twice(float* p) { *p *= 2; })";
    const auto found_in = [](const std::string& path) {
        std::vector<std::string> found;
        for (const Kernel& kernel : kernels_in(path)) {
            found.push_back(kernel.name + " " + kernel.target);
        }
        return found;
    };
    const auto both = testing::UnorderedElementsAre("twice(float*) gfx90a", "twice(float*) gfx1201");
    const std::string targets = " --offload-arch=gfx90a --offload-arch=gfx1201";
    for (const std::string flags :
         {"-c", "-c --offload-compress", "--cuda-device-only", "--cuda-device-only --offload-compress"}) {
        build(declarations, flags + targets);
        EXPECT_THAT(found_in(built), both) << flags;
    }

    // Versions 1 and 3 of the compressed header, by LLVM's description of the bundler.
    const std::string second = folder.read("built");
    const std::string unpacked_size = second.substr(12, 4);
    const std::string rest = second.substr(16);
    const std::string zeros(4, '\0');
    const std::string first = std::string("CCOB\1\0\1\0", 8) + unpacked_size + rest;
    const std::string third =
        std::string("CCOB\3\0\1\0", 8) + second.substr(8, 4) + zeros + unpacked_size + zeros + rest;
    EXPECT_EQ(found_in(folder.write("several", first + zeros + third + second)).size(), 6);

    build(declarations, "--cuda-device-only -fgpu-rdc -c --gpu-bundle-output" + targets);
    EXPECT_THAT(ending_of({"inspect", built}), fails(4, "bitcode"));
    build(declarations, "--cuda-device-only --offload-arch=gfx906");
    EXPECT_THAT(ending_of({"inspect", built}), fails(0, "gfx906"));
    EXPECT_THAT(ending_of({"inspect", built, "--threads", "64"}), fails(4, "limits of target 'gfx906'"));
}

TEST_F(WithClang, DamagedObjectsAndBundlesAreReadOrRefused) {
    for (const std::string flags : {"--no-gpu-bundle-output", "--gpu-bundle-output", "--offload-compress"}) {
        build(hip_source(2, false), "--cuda-device-only --offload-arch=gfx1100 " + flags);
        expect_damage_is_survived(folder.read("built"));
    }
}

}  // namespace
}  // namespace assay::test
