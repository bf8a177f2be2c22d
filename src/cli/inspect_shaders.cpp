#include "cli/inspect_shaders.hpp"

#include "isa/spirv/files.hpp"
#include "isa/spirv/reflection.hpp"
#include "support/loading_limit.hpp"
#include "support/pattern.hpp"

namespace assay::cli {

std::vector<ShaderKernel> inspect_shaders(const std::vector<std::string>& files, Device& device,
                                          const std::string& pattern) {
    const KernelPattern wanted(pattern);
    std::vector<ShaderKernel> kernels;
    for (const std::string& file : files) {
        const std::optional<std::string> code = spirv::read_shader(file);
        if (!code) {
            bad_input("{} is no shader, as the first file is; inspect it apart", file);
        }
        try {
            const LoadingLimit until_interrupted(Seconds::max());
            const spirv::Words words = spirv::module_of(*code);
            const Compilation compilation = device.compile(Module(spirv::bytes_of(words)));
            const spirv::Reflection reflection = spirv::reflect(words);
            for (size_t index = 0; index < std::min(reflection.kernels.size(), compilation.reports.size()); ++index) {
                if (pattern.empty() || wanted.matches(compilation.reports[index].kernel)) {
                    kernels.push_back(
                        {file, reflection.kernels[index].signature.static_shared_bytes, compilation.reports[index]});
                }
            }
        } catch (const Error& error) {
            throw Error(error.kind(),
                        fmt::format("{}{}: {}", file,
                                    error.module_line() == 0 ? "" : fmt::format(", line {}", error.module_line()),
                                    error.what()));
        }
    }
    if (kernels.empty()) {
        bad_input("there is no compute entry point{}", pattern.empty() ? "" : " that --kernel selects");
    }
    return kernels;
}

}  // namespace assay::cli
