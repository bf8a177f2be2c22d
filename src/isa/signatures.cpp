#include "isa/signatures.hpp"

#include "isa/amdgpu/code_object.hpp"
#include "isa/sass/cubin.hpp"
#include "isa/spirv/reflection.hpp"
#include "runtime/launch.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {

KernelSignature signature_of(const ptx::Function& kernel) {
    KernelSignature signature{kernel.name};
    for (const ptx::Variable& parameter : kernel.parameters) {
        const uint64_t offset = round_up(signature.argument_bytes(), parameter.alignment);
        if (offset + parameter.bytes() > largest_argument_bytes) {
            bad_input("the parameters of kernel {} are over the limit of {}", in_quotes(kernel.name),
                      counted(largest_argument_bytes, "byte"));
        }
        signature.parameters.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(parameter.bytes())});
    }
    return signature;
}

std::vector<KernelSignature> read_signatures(const std::string& code) {
    std::vector<KernelSignature> signatures;
    if (amdgpu::is_code_object(code)) {
        const amdgpu::CodeObject object(code);
        for (const amdgpu::CodeKernel& kernel : object.kernels()) {
            signatures.push_back(kernel.signature);
        }
        return signatures;
    }
    if (is_spirv(code)) {
        for (const spirv::EntryPoint& kernel : spirv::reflect(spirv::words_of(code)).kernels) {
            signatures.push_back(kernel.signature);
        }
        return signatures;
    }
    if (is_elf(code)) {
        const sass::Cubin cubin(code);
        for (const sass::Cubin::Kernel& kernel : cubin.kernels()) {
            signatures.push_back(kernel.signature);
        }
        return signatures;
    }
    for (const ptx::Function& function : ptx::parse_module(module_source(code)).functions) {
        if (function.is_kernel) {
            signatures.push_back(signature_of(function));
        }
    }
    return signatures;
}

}  // namespace assay
