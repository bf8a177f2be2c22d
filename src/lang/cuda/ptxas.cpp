#include "lang/cuda/ptxas.hpp"

#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace assay::cuda {

std::string run_ptxas(const std::string& ptxas, const std::string& ptx, const std::string& target) {
    constexpr size_t largest_cubin_bytes = size_t{256} << 20;
    const TemporaryFile source(ptx);
    const TemporaryFile cubin("");
    const ProcessResult result =
        run_process({ptxas, "--disable-warnings", "--gpu-name=" + target, source.path(), "-o", cubin.path()});
    if (result.status == 0) {
        return InputFile(cubin.path()).read_rest(largest_cubin_bytes);
    }
    // It reads: ptxas FILE, line 21; error   : Arguments mismatch for instruction 'add'
    std::string_view complaint = std::string_view(result.output).substr(0, result.output.find('\n'));
    if (const size_t at = complaint.find(source.path() + ", "); at != std::string_view::npos) {
        complaint.remove_prefix(at + source.path().size() + 2);
    }
    const bool is_too_old = complaint.find("Unsupported .version") != std::string_view::npos ||
                            complaint.find("is not defined for option") != std::string_view::npos;
    throw Error(is_too_old || result.status < 0 ? ErrorKind::unsupported : ErrorKind::bad_input,
                fmt::format("{} cannot compile it for {}: {}", ptxas, printable(target),
                            result.status < 0 ? "it " + describe_end(result.status)
                                              : fmt::format("{}", fmt::join(words(complaint), " "))));
}

}  // namespace assay::cuda
