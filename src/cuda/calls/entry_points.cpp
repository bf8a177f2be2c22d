#include <dlfcn.h>
#include <execinfo.h>

#include <array>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "cuda/calls/export.hpp"
#include "cuda/state/card.hpp"
#include "cuda/state/emulation.hpp"
#include "support/sha256.hpp"

namespace assay::libcuda {
namespace {

struct EntryPoint {
    std::string_view symbol;
    std::string_view call;  ///< With its _v2, but without any _ptsz.
    int version = 0;        ///< Of CUDA, from which on the symbol is the one for its call.

    [[nodiscard]] bool is_of(std::string_view name) const { return call.substr(0, call.find("_v")) == name; }
};

constexpr EntryPoint entry_points[] = {
#define ASSAY_NAME(symbol, call, variant, version) {#symbol, #call, version},
#include <algorithm>
#include "cuda_names/driver.inc"
#undef ASSAY_NAME
};

/// CUdriverProcAddressQueryResult
enum class Finding { found, unknown, too_new };

void find_entry_point(const char* name, void** address, int version, uint64_t flags, Finding* finding) {
    constexpr uint64_t legacy_flag = 1;
    constexpr uint64_t per_thread_flag = 2;
    require_flags(flags, legacy_flag | per_thread_flag);
    require_emulation("the driver's API");
    if (version > card::cuda_version) {
        bad_input("the driver is of CUDA {}, and so has no calls of {}", card::cuda_version, version);
    }
    const bool is_per_thread = flags == per_thread_flag || (flags == 0 && caller().has_own_default_stream);
    const std::string_view wanted = &given(name);
    const auto rank = [](const EntryPoint& entry) { return std::pair(entry.version, entry.symbol != entry.call); };
    const EntryPoint* best = nullptr;
    bool is_known = false;
    for (const EntryPoint& entry : entry_points) {
        if (entry.is_of(wanted) && (is_per_thread || entry.symbol == entry.call)) {
            is_known = true;
            best = entry.version <= version && (best == nullptr || rank(entry) > rank(*best)) ? &entry : best;
        }
    }
    static void* const driver = ::dlopen((own_folder() + "/libcuda.so.1").c_str(), RTLD_NOW);
    given(address) = best == nullptr ? nullptr : ::dlsym(driver, best->symbol.data());
    offer(finding, best != nullptr ? Finding::found : (is_known ? Finding::too_new : Finding::unknown));
}

void find_entry_point_or_fail(const char* name, void** address, int version, uint64_t flags) {
    find_entry_point(name, address, version, flags, nullptr);
    if (*address == nullptr) {
        refuse(Code::not_found, "the driver has no call of that name and version");
    }
}

template <int version>
void find_entry_point_of(const char* name, void** address, uint64_t flags, Finding* finding) {
    find_entry_point(name, address, version, flags, finding);
}

/// The program or library from which the present call came.
std::string calling_file() {
    std::array<void*, 16> frames{};
    for (void* const frame : std::span(frames).first(::backtrace(frames.data(), frames.size()))) {
        Dl_info found{};
        if (::dladdr(frame, &found) != 0 && !std::string_view(found.dli_fname).starts_with(own_folder())) {
            return std::filesystem::path(found.dli_fname).filename();
        }
    }
    return "the program";
}

bool is_closed(std::string_view file) {
    constexpr std::array closed = {"libcudnn",    "libcufft", "libcurand", "libcusolver", "libcusparse",
                                   "libcutensor", "libnccl",  "libnpp",    "libnvjpeg"};
    return std::ranges::any_of(closed, [file](const char* start) { return file.starts_with(start); });
}

std::string why_it_cannot_run(std::string_view file) {
    if (!is_closed(file)) {
        return fmt::format(
            "{} has NVIDIA's own runtime linked in, which runs only on NVIDIA's driver. Build it under 'assay "
            "emulate', or with nvcc's -cudart shared, or with CMake's -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared",
            file);
    }
    return fmt::format("{} is closed, and runs only on NVIDIA's driver. {}", file,
                       file.starts_with("libcudnn") ? "In PyTorch, set torch.backends.cudnn.enabled = False and call "
                                                      "torch.backends.cuda.enable_cudnn_sdp(False)"
                                                    : "Do that part on the processor, or use a GPU");
}

// The tables are private to NVIDIA's driver, and we give none. Some callers go on without; NVIDIA's runtime cannot.
Code refuse_export_table(const void** table, const char* id) {
    constexpr std::string_view asked_for_by_the_runtime = "6bd5fb6c5bf4e74a8987d93912fd9df9";
    offer(table, nullptr);
    if (const std::string file = calling_file();
        is_closed(file) || to_hex(std::string_view(&given(id), 16)) == asked_for_by_the_runtime) {
        log_failure({ErrorKind::unsupported, why_it_cannot_run(file)});
    }
    return Code::not_supported;
}

}  // namespace

ASSAY_DRIVER(cuGetProcAddress, find_entry_point_or_fail);
ASSAY_BOTH(cuGetProcAddress_v2, cudaGetDriverEntryPointByVersion, find_entry_point);
ASSAY_RUNTIME(cudaGetDriverEntryPoint, find_entry_point_of<card::cuda_version>);
ASSAY_RUNTIME(cudaGetDriverEntryPoint_in_12, find_entry_point_of<12090>);
ASSAY_BOTH(cuGetExportTable, cudaGetExportTable, refuse_export_table);

/// What a call that we lack comes to.
extern "C" __attribute__((visibility("default"))) int assay_lacks(const char* name, Library library) {
    return run_call(
        {name, library}, [](void*) -> Code { unsupported("assay lacks this call"); }, nullptr);
}

}  // namespace assay::libcuda
