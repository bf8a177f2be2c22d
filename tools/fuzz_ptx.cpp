// A libFuzzer target for the PTX parser, and for the model as far as it loads a module.

#include "assay/device.hpp"
#include "assay/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    try {
        assay::open_device("model:ptx")->compile(assay::Module(std::string(data, data + size)));
    } catch (const assay::Error&) {
        return 0;
    }
    return 0;
}
