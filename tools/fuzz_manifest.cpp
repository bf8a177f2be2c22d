// A libFuzzer target for a fixture's manifest and a capture's JSON. Start it in a copy of a fixture or capture, whose
// manifest.txt or capture.json it overwrites.

#include <fstream>

#include "assay/error.hpp"
#include "fixtures/fixture.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    static const char* const name = assay::replay::is_capture(".") ? "capture.json" : "manifest.txt";
    std::ofstream(name, std::ios::binary) << std::string(data, data + size);
    try {
        assay::replay::read_fixture(".");
    } catch (const assay::Error&) {
        return 0;
    }
    return 0;
}
