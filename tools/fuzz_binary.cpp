// A libFuzzer target for the readers of cubins, fatbins, code objects, bundles and the files that hold them.

#include "assay/error.hpp"
#include "resources/containers.hpp"
#include "resources/kernel_json.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using namespace assay::resources;
    try {
        for (const Piece& piece : pieces_of({reinterpret_cast<const char*>(data), size}, [](std::string_view) {})) {
            for (const Kernel& kernel : piece.kernels()) {
                json_of(kernel, true);
            }
        }
    } catch (const assay::Error&) {
        return 0;
    }
    return 0;
}
