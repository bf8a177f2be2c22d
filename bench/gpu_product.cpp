// The rows of the speed table that use the C++ API, through the worker.

#include <algorithm>
#include <string>

#include "assay/diff.hpp"
#include "measure.hpp"

namespace {

void measure_sweep(const char* name, const std::shared_ptr<assay::Device>& gpu, const char* first, const char* second,
                   uint64_t expected) {
    const assay::Probe a(gpu, assay::Snippet(first));
    const assay::Probe b(gpu, assay::Snippet(second));
    measure(name, 51, [&](int) {
        if (const uint64_t count = assay::diff(a, b, assay::SweepOptions{}).different; count != expected) {
            throw std::runtime_error(std::string(name) + " counted " + std::to_string(count));
        }
    });
}

void measure_all() {
    const std::shared_ptr<assay::Device> gpu = assay::open_device("cuda");
    const auto variant = [](int number) {
        return assay::Snippet("fma.rn.f32 d, a, b, " + std::to_string(number) + ".5");
    };
    const assay::Probe known(gpu, variant(0));
    assay::Rows inputs = known.make_inputs(1024);
    assay::Rows outputs = known.make_outputs(1024);
    std::ranges::fill(inputs.as<float>(0), 1.5F);
    std::ranges::fill(inputs.as<float>(1), 1.5F);

    measure("new_snippet", 51, [&](int number) { assay::Probe(gpu, variant(number + 1)).run(inputs, outputs); });
    measure("known_snippet", 5001, [&](int) { known.run(inputs, outputs); });
    measure_sweep("sweep_agree", gpu, "rcp.rn.f32 d, a", "div.rn.f32 d, 1.0, a", 0);
    measure_sweep("sweep_agree_cheap", gpu, "not.b32 d, a", "xor.b32 d, a, -1", 0);
    measure_sweep("sweep_differ", gpu, "rcp.approx.ftz.f32 d, a", "rcp.rn.f32 d, a", 604832428);
}

/// The sweep of gpu_function.cu.
void measure_function() {
    const std::shared_ptr<assay::Device> gpu = assay::open_device("cuda");
    const auto probe = [&](const std::string& body) {
        return assay::Probe(gpu, assay::Snippet("in float x; out float d; " + body, {.isa = assay::Isa::cuda}));
    };
    const assay::Probe a = probe("const float e = __expf(2 * x); d = (e - 1) / (e + 1);");
    const assay::Probe b = probe("d = tanhf(x);");
    uint64_t count = 0;
    measure("seconds", 51, [&](int) { count = assay::diff(a, b, assay::SweepOptions{}).different; });
    std::printf("count %s\n", std::to_string(count).c_str());
}

}  // namespace

/// With any argument, it measures the sweep of a CUDA function.
int main(int count, char** /*arguments*/) {
    return exit_code_of(count > 1 ? measure_function : measure_all);
}
