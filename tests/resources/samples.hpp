#pragma once

#include <fmt/format.h>

#include <random>

#include "harness.hpp"
#include "resources/containers.hpp"
#include "resources/inspect.hpp"
#include "resources/kernel_json.hpp"

namespace assay::test {

/// Built by nvcc for sm_90. cuobjdump gives its kernel "calls" 28 registers and 48 bytes of stack.
inline std::string sample_cubin() {
    return source_path("tests/data/capture-v1/calls/module.cubin");
}

inline std::vector<resources::Kernel> kernels_in(const std::string& path) {
    return resources::inspect({path}, {}).kernels;
}

inline Json json_from(const std::vector<std::string>& arguments, int status = 0) {
    const Outcome outcome = run_assay(arguments);
    EXPECT_EQ(outcome.status, status) << outcome.err;
    return Json::parse(outcome.out);
}

/// "exit 2: " and all that the program said.
inline std::string ending_of(const std::vector<std::string>& arguments) {
    const Outcome outcome = run_assay(arguments);
    return fmt::format("exit {}: {}{}", outcome.status, outcome.out, outcome.err);
}

/// Cuts the file short and changes bytes of it, at random. Reading it must end in kernels or an Error.
inline void expect_damage_is_survived(const std::string& whole) {
    std::mt19937 random(5);
    size_t refused = 0;
    for (int round = 0; round < 1500; ++round) {
        std::string bytes = whole.substr(0, round % 10 == 0 ? 1 + random() % whole.size() : whole.size());
        for (int change = 0; change < 4; ++change) {
            const size_t distance = random() % std::max<size_t>(bytes.size() >> random() % 8, 1);
            bytes[change % 2 == 0 ? distance : bytes.size() - 1 - distance] = static_cast<char>(random());
        }
        const std::string failure = failure_of([&] {
            for (const resources::Piece& piece : resources::pieces_of(bytes, [](std::string_view) {})) {
                for (const resources::Kernel& kernel : piece.kernels()) {
                    resources::json_of(kernel, true);
                }
            }
        });
        ASSERT_THAT(failure, testing::AnyOf("no error", fails(2, ""), fails(4, "")));
        refused += failure == "no error" ? 0 : 1;
    }
    EXPECT_GT(refused, 100);
}

/// A PTX kernel that wants a register for each of `values`.
struct HungryKernel {
    std::string name;
    unsigned values = 1;
    std::string directives;
    unsigned shared_bytes = 0;
    unsigned barriers = 0;

    [[nodiscard]] std::string ptx() const {
        std::string text = fmt::format(
            ".visible .entry {}(.param .u64 p) {} {{\n.reg .b64 a; .reg .f32 v<{}>;\nld.param.u64 a, [p];\n", name,
            directives, values);
        for (unsigned index = 0; index < values; ++index) {
            text += fmt::format("ld.volatile.global.f32 v{}, [a+{}];\n", index, 4 * index);
        }
        if (shared_bytes != 0) {
            text += fmt::format(".shared .align 4 .b8 tile[{}];\nst.volatile.shared.f32 [tile], v0;\n", shared_bytes);
        }
        text += barriers == 0 ? "" : fmt::format("bar.sync {};\n", barriers - 1);
        for (unsigned index = 0; index < values; ++index) {
            text += fmt::format("st.volatile.global.f32 [a+{}], v{};\n", 4 * index, values - 1 - index);
        }
        return text + "ret;\n}\n";
    }
};

inline std::string module_of(const std::vector<HungryKernel>& kernels) {
    std::string text = ".version 8.0\n.target sm_75\n.address_size 64\n";
    for (const HungryKernel& kernel : kernels) {
        text += kernel.ptx();
    }
    return text;
}

}  // namespace assay::test
