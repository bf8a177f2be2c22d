#include "resources/compiler.hpp"

#include <optional>

#include "lang/cuda/ptxas.hpp"
#include "lang/origin.hpp"
#include "lang/toolkit.hpp"
#include "resources/target.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::resources {

std::string compile_ptx(const std::string& ptx, const std::string& target, std::set<std::string>& compilers) {
    if (const std::optional<std::string> ptxas = cuda::find_tool("ptxas")) {
        compilers.insert(*ptxas);
        return cuda::run_ptxas(*ptxas, ptx, target);
    }
    for (const DeviceInfo& device : survey_devices().usable) {
        if (device.is_hardware && is_target(target, device.target)) {
            compilers.insert(describe(device));
            return open_device(device.id)->compile(Module(ptx)).machine_code;
        }
    }
    unsupported(
        "PTX needs a compiler, and there is no ptxas and no GPU for {}; install CUDA's toolkit or conda-forge's "
        "cuda-nvcc-tools",
        in_quotes(target));
}

}  // namespace assay::resources
