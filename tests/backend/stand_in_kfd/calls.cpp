// The calls of the C library and of libdrm through which AMD's runtime reaches the driver.

#undef _FORTIFY_SOURCE

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <linux/kfd_ioctl.h>
#include <unistd.h>

#include <cstdarg>

#include "gpu.hpp"

namespace {

using namespace assay;
using stand_in::Gpu;
using stand_in::gpu_id;

constexpr std::string_view topology = "/sys/devices/virtual/kfd/kfd/topology/";
constexpr uint64_t memory_bytes = uint64_t{2} << 30;

std::atomic<int> driver_file = -1;
std::atomic<uint32_t> memory_event = 0;

template <typename Function>
Function* next(const char* name) {
    return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

/// Node 0 is the host, and node 1 the GPU.
std::map<std::string, std::string> topology_files() {
    const std::string_view name = stand_in::target().name;
    const auto link = [](int from) {
        return fmt::format("type 2\nnode_from {}\nnode_to {}\nweight 20\nflags 1\n", from, 1 - from);
    };
    const auto bank = [](int heap) {
        return fmt::format("heap_type {}\nsize_in_bytes {}\nflags 0\nwidth 64\nmem_clk_max 1000\n", heap, memory_bytes);
    };
    const std::string common = "mem_banks_count 1\ncaches_count 0\nio_links_count 1\np2p_links_count 0\n";
    return {{"generation_id", "1\n"},
            {"system_properties", "platform_oem 0\nplatform_id 0\nplatform_rev 0\n"},
            {"nodes/0/gpu_id", "0\n"},
            {"nodes/0/properties", common + "cpu_cores_count 1\nsimd_count 0\ncpu_core_id_base 0\n"},
            {"nodes/0/mem_banks/0/properties", bank(0)},
            {"nodes/0/io_links/0/properties", link(0)},
            {"nodes/1/gpu_id", fmt::format("{}\n", gpu_id)},
            {"nodes/1/properties", common +
                                       fmt::format("gfx_target_version {}0{}0{}\nlocal_mem_size {}\n",
                                                   name.substr(3, 2), name[5], name[6], memory_bytes) +
                                       "cpu_cores_count 0\nsimd_count 4\nmax_waves_per_simd 16\nlds_size_in_kb "
                                       "64\nwave_front_size 32\narray_count 1\n"
                                       "simd_arrays_per_engine 1\ncu_per_simd_array 2\nsimd_per_cu "
                                       "2\nmax_slots_scratch_cu 32\nvendor_id 4098\ndevice_id 1\n"
                                       "drm_render_minor 128\nnum_cp_queues 8\nmax_engine_clk_fcompute "
                                       "1000\nfw_version 999\ncapability 8192\nnum_xcc 1\n"},
            {"nodes/1/mem_banks/0/properties", bank(2)},
            {"nodes/1/io_links/0/properties", link(1)}};
}

/// The runtime looks at its signals again after each wait, so a short sleep serves for any event but a fault.
void wait_for_events(kfd_ioctl_wait_events_args& wait) {
    wait.wait_result = KFD_IOC_WAIT_RESULT_COMPLETE;
    for (kfd_event_data& event : std::span(reinterpret_cast<kfd_event_data*>(wait.events_ptr), wait.num_events)) {
        if (event.event_id == memory_event && Gpu::get().take_memory_fault()) {
            event.memory_exception_data = {.failure = {.NotPresent = 1}, .gpu_id = gpu_id};
            return;
        }
    }
    std::this_thread::sleep_for(std::chrono::microseconds(200));
}

/// Newer drivers add members at the end, so only a request's number counts. Any other request succeeds, and does
/// nothing.
void answer(unsigned long request, void* data) {
    static std::atomic<uint32_t> events;
    Gpu& gpu = Gpu::get();
    switch (_IOC_NR(request)) {
        case _IOC_NR(AMDKFD_IOC_GET_VERSION): *static_cast<kfd_ioctl_get_version_args*>(data) = {1, 9}; break;
        case _IOC_NR(AMDKFD_IOC_GET_CLOCK_COUNTERS): {
            const uint64_t now = std::chrono::steady_clock::now().time_since_epoch().count();
            *static_cast<kfd_ioctl_get_clock_counters_args*>(data) = {now, now, now, 1'000'000'000, gpu_id};
            break;
        }
        case _IOC_NR(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW): {
            auto& list = *static_cast<kfd_ioctl_get_process_apertures_new_args*>(data);
            constexpr uint64_t lds = uint64_t{1} << 48;
            list.num_of_nodes = 1;
            *reinterpret_cast<kfd_process_device_apertures*>(list.kfd_process_device_apertures_ptr) = {
                lds, lds + UINT32_MAX, 2 * lds, 2 * lds + UINT32_MAX, 1 << 20, lds / 2 - 1, gpu_id};
            break;
        }
        case _IOC_NR(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU): {
            auto& memory = *static_cast<kfd_ioctl_alloc_memory_of_gpu_args*>(data);
            const bool is_callers = (memory.flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR) != 0;
            memory.mmap_offset = gpu.allocate(memory.va_addr, memory.size,
                                              is_callers ? reinterpret_cast<std::byte*>(memory.mmap_offset) : nullptr);
            memory.handle = memory.va_addr;
            break;
        }
        case _IOC_NR(AMDKFD_IOC_FREE_MEMORY_OF_GPU):
            gpu.free(static_cast<kfd_ioctl_free_memory_of_gpu_args*>(data)->handle);
            break;
        case _IOC_NR(AMDKFD_IOC_MAP_MEMORY_TO_GPU): {
            auto& mapping = *static_cast<kfd_ioctl_map_memory_to_gpu_args*>(data);
            mapping.n_success = mapping.n_devices;
            break;
        }
        case _IOC_NR(AMDKFD_IOC_CREATE_EVENT): {
            auto& event = *static_cast<kfd_ioctl_create_event_args*>(data);
            event.event_id = event.event_trigger_data = ++events;
            event.event_slot_index = event.event_id % KFD_SIGNAL_EVENT_LIMIT;
            memory_event = event.event_type == KFD_IOC_EVENT_MEMORY ? event.event_id : memory_event.load();
            break;
        }
        case _IOC_NR(AMDKFD_IOC_WAIT_EVENTS): wait_for_events(*static_cast<kfd_ioctl_wait_events_args*>(data)); break;
        case _IOC_NR(AMDKFD_IOC_CREATE_QUEUE): {
            constexpr uint64_t doorbell_bytes = 8192;
            auto& queue = *static_cast<kfd_ioctl_create_queue_args*>(data);
            queue.queue_id = gpu.start_queue({queue.ring_base_address, queue.ring_size, queue.read_pointer_address});
            queue.doorbell_offset = round_up(gpu.reserve(2 * doorbell_bytes), doorbell_bytes);
            break;
        }
        case _IOC_NR(AMDKFD_IOC_DESTROY_QUEUE):
            gpu.stop_queue(static_cast<kfd_ioctl_destroy_queue_args*>(data)->queue_id);
            break;
        case _IOC_NR(AMDKFD_IOC_SET_XNACK_MODE):
            static_cast<kfd_ioctl_set_xnack_mode_args*>(data)->xnack_enabled = 0;
            break;
        case _IOC_NR(AMDKFD_IOC_AVAILABLE_MEMORY):
            static_cast<kfd_ioctl_get_available_memory_args*>(data)->available = memory_bytes;
            break;
        default: break;
    }
}

int open_device_file() {
    return ::fcntl(Gpu::get().file(), F_DUPFD_CLOEXEC, 0);
}

}  // namespace

// The C library's headers have other names for the parameters.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {

FILE* fopen(const char* path, const char* mode) {
    if (!std::string_view(path).starts_with(topology)) {
        return next<decltype(fopen)>("fopen")(path, mode);
    }
    static auto* const files = new auto(topology_files());
    const auto found = files->find(path + topology.size());
    errno = ENOENT;
    return found == files->end() ? nullptr : ::fmemopen(found->second.data(), found->second.size(), "r");
}

DIR* opendir(const char* path) {
    return next<decltype(opendir)>("opendir")(std::string_view(path).starts_with(topology) ? STAND_IN_NODES : path);
}

int open(const char* path, int flags, ...) {
    if (std::string_view(path) == "/dev/kfd") {
        return driver_file = open_device_file();
    }
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return std::string_view(path) == "/dev/dri/renderD128"
               ? open_device_file()
               : next<int(const char*, int, ...)>("open")(path, flags, mode);
}

int ioctl(int file, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void* const data = va_arg(rest, void*);
    va_end(rest);
    if (file != driver_file) {
        return next<int(int, unsigned long, ...)>("ioctl")(file, request, data);
    }
    answer(request, data);
    return 0;
}

int drmOpenRender(int /*minor*/) {
    return open_device_file();
}

int drmClose(int file) {
    return ::close(file);
}

int amdgpu_device_initialize(int /*file*/, uint32_t* /*major*/, uint32_t* /*minor*/, void** device) {
    *device = &Gpu::get();
    return 0;
}

int amdgpu_device_deinitialize(void* /*device*/) {
    return 0;
}

int amdgpu_device_get_fd(void* /*device*/) {
    return open_device_file();
}

const char* amdgpu_get_marketing_name(void* /*device*/) {
    return "stand-in";
}

int amdgpu_query_gpu_info(void* /*device*/, void* /*info*/) {
    return 0;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
