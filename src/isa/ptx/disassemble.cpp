#include "isa/ptx/disassemble.hpp"

#include <cstdlib>

#include "support/fail.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace assay::ptx {

std::optional<std::string> disassemble(const std::string& cubin) {
    std::optional<std::string> program = find_program("nvdisasm");
    if (!program) {
        const char* toolkit = std::getenv("CUDA_HOME");
        program = find_program("nvdisasm", {fmt::format("{}/bin", toolkit == nullptr ? "/usr/local/cuda" : toolkit)});
    }
    if (!program) {
        return std::nullopt;
    }
    const ProcessResult result =
        run_process({*program, "--print-code", "--print-instruction-encoding", "/dev/stdin"}, cubin);
    if (result.status != 0) {
        unsupported("{} cannot read this GPU's code ({}); install a newer one", *program, trim(result.output));
    }
    return result.output;
}

}  // namespace assay::ptx
