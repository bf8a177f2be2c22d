#include "cuda/state/function.hpp"

#include <algorithm>
#include <string_view>

#include "cuda/state/caller.hpp"
#include "cuda/state/emulation.hpp"
#include "cuda/state/handles.hpp"
#include "cuda/state/occupancy.hpp"
#include "cuda/state/registry.hpp"
#include "cuda/state/watched_kernel.hpp"
#include "lang/sass/cubin_records.hpp"
#include "model/nvidia/hopper.hpp"
#include "model/sass/kernel.hpp"
#include "runtime/launch.hpp"
#include "support/text.hpp"

namespace assay::libcuda {
namespace {

int frame_bytes_of(const sass::Cubin& cubin, const sass::Cubin::Kernel& kernel) {
    uint32_t bytes = 0;
    sass::for_each_record(cubin.elf().find_section(".nv.info"), [&](sass::Attribute attribute, std::string_view value) {
        const auto is_own = [&] {
            return value.size() == 2 * sizeof bytes && load<uint32_t>(value.data()) == kernel.symbol;
        };
        bytes = attribute == sass::Attribute::frame_size && is_own() ? load<uint32_t>(&value[sizeof bytes]) : bytes;
    });
    return static_cast<int>(bytes);
}

/// Newer cubins have it in a note, and older ones in their flags.
int ptx_architecture_of(const sass::Cubin& cubin) {
    constexpr size_t offset_in_note = 26;
    const ElfFile::Section* const note = cubin.elf().find_section(".note.nv.cuinfo");
    if (note != nullptr && note->bytes.size() >= offset_in_note + sizeof(uint16_t)) {
        return load<uint16_t>(&note->bytes[offset_in_note]);
    }
    return static_cast<int>(bit_field(cubin.elf().flags(), 16, 8));
}

}  // namespace

Function::Function(std::shared_ptr<Module> module, const std::string& name) : module_(std::move(module)) {
    if (const std::shared_ptr<LoadedCode> code = module_->loaded(); code->cubin() != nullptr) {
        read_cubin(*code, name);
    } else {
        signature_ = kernel_of(code->on_device(), name)->signature();
    }
    values_[static_shared_bytes] = static_cast<int>(signature_.static_shared_bytes);
    values_[most_dynamic_shared_bytes] =
        static_cast<int>(usual_shared_bytes - std::min(usual_shared_bytes, signature_.static_shared_bytes));
    values_[carve_out_percent] = -1;
}

void Function::read_cubin(const LoadedCode& code, const std::string& name) {
    const sass::Cubin& cubin = *code.cubin();
    const sass::Cubin::Kernel& kernel = code.kernel_in_cubin(name);
    signature_ = model::sm90::signature_with_shared(kernel);
    bounds_ = model::sm90::bounds_of(kernel);
    uint32_t threads = largest_group;
    while (threads > 0 && model::nvidia::resident_groups({.group = {threads}}, 0, bounds_.registers) == 0) {
        threads -= model::warp_size;
    }
    const Dim3 stated = bounds_.required_group.value_or(bounds_.largest_group.value_or(Dim3{threads}));
    const ElfFile::Section* const constants = cubin.elf().find_section(".nv.constant3");
    const Dim3 cluster = bounds_.required_cluster.value_or(Dim3{0, 0, 0});
    values_[most_threads] = static_cast<int>(std::min<uint64_t>(threads, stated.count()));
    values_[constant_bytes] = constants == nullptr ? 0 : static_cast<int>(constants->size);
    values_[local_bytes] = frame_bytes_of(cubin, kernel);
    values_[registers] = static_cast<int>(bounds_.registers);
    values_[ptx_architecture] = ptx_architecture_of(cubin);
    values_[architecture] = static_cast<int>(cubin.architecture());
    values_[needs_cluster] = bounds_.needs_cluster ? 1 : 0;
    values_[cluster_x] = static_cast<int>(cluster.x);
    values_[cluster_y] = static_cast<int>(cluster.y);
    values_[cluster_z] = static_cast<int>(cluster.z);
}

int Function::get(int attribute) const {
    if (attribute < 0 || attribute >= attributes) {
        bad_input("a function has no attribute {}", attribute);
    }
    return values_[attribute];
}

void Function::set(int attribute, int value) {
    const auto is_allowed = [&] {
        switch (attribute) {
            case most_dynamic_shared_bytes:
                return value >= 0 &&
                       value <= device().backend->properties().most_shared_bytes - get(static_shared_bytes);
            case carve_out_percent: return value >= -1 && value <= 100;
            case cluster_x:
            case cluster_y:
            case cluster_z: return value >= 0 && (!bounds_.required_cluster || value == get(attribute));
            case allows_large_cluster: return true;
            case cluster_policy: return value >= 0 && value <= 2;
            default: return false;
        }
    };
    if (!is_allowed()) {
        bad_input("attribute {} of the function cannot be {}", attribute, value);
    }
    values_[attribute] = value;
}

uint32_t Function::largest_cluster() const {
    constexpr uint32_t largest_portable = 8;
    return get(allows_large_cluster) != 0 ? assay::largest_cluster : largest_portable;
}

std::optional<Dim3> Function::cluster_for(const LaunchShape& shape) const {
    const auto side = [this](Attribute which) { return static_cast<uint32_t>(get(which)); };
    const Dim3 cluster = shape.grouping.cluster.value_or(Dim3{side(cluster_x), side(cluster_y), side(cluster_z)});
    if (cluster.count() > largest_cluster()) {
        refuse(Code::invalid_cluster_size, "the function allows no cluster of {} groups", cluster.count());
    }
    return cluster.count() == 0 ? std::nullopt : std::optional(cluster);
}

std::shared_ptr<const LoadedKernel> Function::kernel() {
    const std::shared_ptr<LoadedCode> code = module_->loaded();
    const std::lock_guard lock(mutex_);
    if (source_of_kernel_.lock() != code) {
        kernel_ = is_emulated ? watched_kernel(*code, signature_.name) : kernel_of(code->on_device(), signature_.name);
        source_of_kernel_ = code;
    }
    return kernel_;
}

KernelCall Function::call(LaunchShape shape, std::vector<std::byte> arguments) {
    if (shape.shared_bytes > static_cast<uint32_t>(get(most_dynamic_shared_bytes))) {
        bad_input(
            "{} bytes of shared memory are more than the kernel may have; raise its "
            "cudaFuncAttributeMaxDynamicSharedMemorySize",
            shape.shared_bytes);
    }
    shape.grouping.cluster = cluster_for(shape);
    KernelCall made = make_call(kernel(), shape, std::move(arguments));
    if (is_emulated && shape.grouping.is_cooperative && shape.grid.count() > resident_groups(*this, shape)) {
        refuse(Code::cooperative_grid_too_large, "a cooperative grid must fit on the chip at once");
    }
    made.output = is_emulated ? kernel_output() : stdout;
    return made;
}

std::shared_ptr<Function> function_at(const void* handle) {
    device();
    throw_any_fault();
    std::shared_ptr<Function> found = Handles<Function>::look_up(handle);
    found = found || caller().library == Library::driver ? found : registered_function(handle);
    if (!found) {
        refuse(Code::invalid_handle, "{} is not a kernel; it may have been unloaded", handle);
    }
    return found;
}

}  // namespace assay::libcuda
