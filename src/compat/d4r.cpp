#include "compat/d4r.hpp"

#include "report/replay_report.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::compat {
namespace {

class D4rConventions final : public replay::ModuleConventions {
public:
    void require_no_variables(const Module& module) const override {
        if (module.code().find("d4r_") != std::string::npos) {
            unsupported("its d4r_ variables cannot be read over the pipe; copy the folder, and replay it there");
        }
    }

    [[nodiscard]] std::string preparing_kernel(const std::string& kernel) const override { return kernel + "_prep"; }

    [[nodiscard]] LaunchShape preparing_shape(const std::string& kernel, const ReadVariable& read) const override {
        constexpr uint32_t threads = 128;
        const uint32_t blocks = read("d4r_prep_blocks");
        if (blocks == 0) {
            bad_input("it has {}, and so needs a u32 variable d4r_prep_blocks above 0", in_quotes(kernel));
        }
        return {{blocks}, {threads}};
    }

    [[nodiscard]] LaunchShape shape(LaunchShape launch, const ReadVariable& read) const override {
        if (const uint32_t depth = read("d4r_block_z")) {
            launch.group.z = depth;
        }
        if (const uint32_t groups = read("d4r_grid_x")) {
            launch.grid = {groups};
        }
        return launch;
    }
};

}  // namespace

const replay::ModuleConventions& d4r_conventions() {
    static const D4rConventions conventions;
    return conventions;
}

std::string replay_as_text(const replay::Fixture& fixture, const replay::ReplayReport& report) {
    const auto sides = [](Dim3 size) { return fmt::format("{},{},{}", size.x, size.y, size.z); };
    std::string text = fmt::format("REPLAY kernel={} grid={} block={} allocations={} arguments={}\n", report.kernel,
                                   sides(report.shape.grid), sides(report.shape.group), fixture.regions.size(),
                                   fixture.arguments.size());
    for (const replay::Sample& sample : report.samples) {
        text += fmt::format("D4R_REPLAY_PROFILE{} kernel={} pair={} module={} gpu_ms={:.6f} host_ms={:.6f}\n",
                            sample.is_valid() ? "" : "_INVALID", report.kernel, sample.pair, "AB"[sample.side],
                            sample.device_time.count() * 1e3, sample.host_time.count() * 1e3);
    }
    text += benchmark_as_text(report);
    if (fixture.is_capture) {
        return text + verdict_as_text(fixture, report);
    }
    return text + fmt::format("PASS NATIVE_REPLAY kernel={} iterations={} device={}\n", report.kernel,
                              report.iterations, report.device.id);
}

std::string replay_failure_line(const Error& error) {
    return fmt::format("FAIL NATIVE_REPLAY {}\n", error.what());
}

}  // namespace assay::compat
