#include "cli/capture/injected_library.hpp"

asm(".pushsection .rodata\n"
    "assay_injected_start: .incbin \"" ASSAY_INJECTED_LIBRARY
    "\"\n"
    "assay_injected_end:\n"
    ".popsection");

extern "C" __attribute__((visibility("hidden"))) const char assay_injected_start[], assay_injected_end[];

namespace assay::cli {

std::string_view injected_library() {
    return {assay_injected_start, assay_injected_end};
}

}  // namespace assay::cli
