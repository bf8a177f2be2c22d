// 2^32 sweeps of two GLSL snippets on Vulkan, each in turn with its PTX twin on the same card.

#include <array>
#include <string>

#include "assay/diff.hpp"
#include "measure.hpp"

namespace {

using Pair = std::array<std::string, 2>;

struct Sweeper {
    assay::Probe a;
    assay::Probe b;

    Sweeper(const std::shared_ptr<assay::Device>& device, const std::string& operands, const Pair& codes)
        : a(device, assay::Snippet(operands + codes[0])), b(device, assay::Snippet(operands + codes[1])) {}

    void run(bool differs) const {
        const assay::DiffReport report = assay::diff(a, b, assay::SweepOptions{});
        if (report.path != assay::SweepPath::fused || (report.different != 0) != differs) {
            throw std::runtime_error("a sweep was not reduced on the device, or had the wrong verdict");
        }
    }
};

void measure_all() {
    const std::shared_ptr<assay::Device> vulkan = assay::open_device("vulkan");
    const std::shared_ptr<assay::Device> cuda = assay::open_device("cuda");
    const auto compare = [&](const char* name, const char* operands, const Pair& glsl, const Pair& ptx, bool differs) {
        const Sweeper shaders(vulkan, operands, glsl);
        const Sweeper twins(cuda, "", ptx);
        measure_in_turn(
            name, 31, [&](int) { shaders.run(differs); }, [&](int) { twins.run(differs); });
    };
    const char* floats = "in float a; out float d;";
    compare("bits", "in uint a; out uint d;", {"d = ~a;", "d = a ^ 0xffffffffu;"}, {"not.b32 d, a", "xor.b32 d, a, -1"},
            false);
    compare("floats", floats, {"d = a + a;", "d = a * 2.0;"}, {"add.ftz.f32 d, a, a", "mul.ftz.f32 d, a, 2.0"}, false);
    compare("roots", floats, {"d = sqrt(a);", "d = a * inversesqrt(a);"},
            {"sqrt.approx.ftz.f32 d, a", "rsqrt.approx.ftz.f32 t, a; mul.ftz.f32 d, a, t"}, true);
}

}  // namespace

int main() {
    return exit_code_of(measure_all);
}
