#include "lang/ptx/signature.hpp"

#include "runtime/launch.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::ptx {

KernelSignature signature_of(const Function& kernel) {
    KernelSignature signature{kernel.name};
    for (const Variable& parameter : kernel.parameters) {
        const uint64_t offset =
            round_up(first_argument_offset + signature.argument_bytes(), parameter.alignment) - first_argument_offset;
        if (offset + parameter.bytes() > largest_argument_bytes) {
            bad_input("the parameters of kernel {} are over the limit of {}", in_quotes(kernel.name),
                      counted(largest_argument_bytes, "byte"));
        }
        signature.parameters.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(parameter.bytes())});
    }
    return signature;
}

}  // namespace assay::ptx
