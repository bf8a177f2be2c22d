#include "backend/cuda/cuda_runtime.hpp"

#include <bit>
#include <map>
#include <mutex>
#include <optional>

#include "backend/cuda/compiler.hpp"
#include "backend/cuda/driver.hpp"
#include "runtime/launch.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::cuda {
namespace {

class CudaModule final : public LoadedModule {
public:
    struct Kernel {
        CUfunc_st* function = nullptr;
        std::optional<size_t> argument_bytes;
    };

    CudaModule(const Driver& driver, CUctx_st* context, std::string cubin)
        : driver_(driver), context_(context), compilation_{std::move(cubin)} {
        driver.check(driver.cuModuleLoadData(&module_, compilation_.machine_code.data()), "load the module");
    }
    CudaModule(const CudaModule&) = delete;
    CudaModule& operator=(const CudaModule&) = delete;
    ~CudaModule() override {
        driver_.cuCtxSetCurrent(context_);
        driver_.cuModuleUnload(module_);
    }

    [[nodiscard]] const Compilation& compilation() const override { return compilation_; }

    Kernel kernel(const std::string& name) const {
        const std::lock_guard lock(mutex_);
        if (const auto known = kernels_.find(name); known != kernels_.end()) {
            return known->second;
        }
        Kernel found;
        const Result result = driver_.cuModuleGetFunction(&found.function, module_, name.c_str());
        if (result == not_found) {
            throw_missing_kernel(name);
        }
        driver_.check(result, "load the kernel");
        if (driver_.cuFuncGetParamInfo != nullptr) {
            size_t offset = 0;
            size_t size = 0;
            found.argument_bytes = 0;
            for (size_t index = 0; driver_.cuFuncGetParamInfo(found.function, index, &offset, &size) == 0; ++index) {
                found.argument_bytes = offset + size;
            }
        }
        return kernels_[name] = found;
    }

private:
    const Driver& driver_;
    CUctx_st* context_;
    Compilation compilation_;
    CUmod_st* module_ = nullptr;
    mutable std::mutex mutex_;
    mutable std::map<std::string, Kernel> kernels_;
};

class CudaRuntime final : public Runtime {
public:
    explicit CudaRuntime(int ordinal) {
        int count = 0;
        driver_.check(driver_.cuDeviceGetCount(&count), "count its GPUs");
        if (ordinal >= count) {
            unsupported("NVIDIA's driver shows {}, numbered from 0", counted(count, "GPU"));
        }
        driver_.check(driver_.cuDeviceGet(&device_, ordinal), "open the GPU");
        describe(ordinal);
        driver_.check(driver_.cuDevicePrimaryCtxRetain(&context_, device_), "make a context");
        enter();
        driver_.check(driver_.cuStreamCreate(&stream_, stream_non_blocking), "make a stream");
    }
    CudaRuntime(const CudaRuntime&) = delete;
    CudaRuntime& operator=(const CudaRuntime&) = delete;
    ~CudaRuntime() override {
        enter();
        for (const auto& spare : spare_blocks_) {
            driver_.cuMemFree_v2(spare.second);
        }
        driver_.cuStreamDestroy_v2(stream_);
        driver_.cuDevicePrimaryCtxRelease_v2(device_);
    }

    [[nodiscard]] const DeviceInfo& info() const override { return info_; }

    std::shared_ptr<LoadedModule> load(const Module& module) override {
        enter();
        return std::make_shared<CudaModule>(driver_, context_, compile(driver_, info_, module));
    }

    DeviceAddress allocate(size_t bytes) override {
        bytes = bytes > largest_spare_bytes ? bytes : std::bit_ceil(std::max(bytes, buffer_alignment));
        const std::lock_guard lock(blocks_mutex_);
        Pointer address = 0;
        if (const auto spare = spare_blocks_.find(bytes); spare != spare_blocks_.end()) {
            address = spare_blocks_.extract(spare).mapped();
        } else {
            enter();
            driver_.check(driver_.cuMemAlloc_v2(&address, bytes), "allocate memory");
        }
        block_sizes_[address] = bytes;
        return address;
    }

    void free(DeviceAddress address) noexcept override {
        const std::lock_guard lock(blocks_mutex_);
        const size_t bytes = block_sizes_.extract(address).mapped();
        if (bytes <= largest_spare_bytes && spare_blocks_.size() < most_spare_blocks) {
            spare_blocks_.emplace(bytes, address);
        } else {
            enter();
            driver_.cuMemFree_v2(address);
        }
    }

    DeviceAddress map(std::span<std::byte> host, bool /*writable*/) override {
        enter();
        Pointer address = 0;
        driver_.check(driver_.cuMemHostRegister_v2(host.data(), host.size(), memhostregister_devicemap),
                      "map host memory");
        driver_.check(driver_.cuMemHostGetDevicePointer_v2(&address, host.data(), 0), "map host memory");
        return address;
    }

    void unmap(std::span<std::byte> host, DeviceAddress /*address*/) noexcept override {
        enter();
        driver_.cuMemHostUnregister(host.data());
    }

    void copy_to_device(DeviceAddress to, std::span<const std::byte> from) override {
        enter();
        driver_.check(driver_.cuMemcpyHtoDAsync_v2(to, from.data(), from.size(), stream_), "copy to the GPU");
    }

    void copy_to_host(std::span<std::byte> to, DeviceAddress from) override {
        enter();
        driver_.check(driver_.cuMemcpyDtoHAsync_v2(to.data(), from, to.size(), stream_), "copy from the GPU");
    }

    void launch(const KernelCall& call) override {
        enter();
        const CudaModule::Kernel kernel = static_cast<const CudaModule&>(call.module).kernel(call.kernel);
        size_t size = call.arguments.size();
        validate_argument_size(call.kernel, size, kernel.argument_bytes.value_or(size));
        if (call.shared_bytes > 0) {
            driver_.check(driver_.cuFuncSetAttribute(kernel.function, func_attribute_max_dynamic_shared_size_bytes,
                                                     static_cast<int>(call.shared_bytes)),
                          "give a group that much shared memory");
        }
        void* extra[] = {reinterpret_cast<void*>(launch_param_buffer_pointer_as_int),
                         const_cast<std::byte*>(call.arguments.data()),
                         reinterpret_cast<void*>(launch_param_buffer_size_as_int), &size, nullptr};
        driver_.check(
            driver_.cuLaunchKernel(kernel.function, call.grid.x, call.grid.y, call.grid.z, call.group.x, call.group.y,
                                   call.group.z, call.shared_bytes, stream_, nullptr, size == 0 ? nullptr : extra),
            "launch the kernel");
    }

    void synchronize() override {
        enter();
        driver_.check(driver_.cuStreamSynchronize(stream_), "finish its work");
    }

private:
    // Allocating takes longer than a small launch, so small blocks are kept for the next.
    static constexpr size_t largest_spare_bytes = size_t{4} << 20;
    static constexpr size_t most_spare_blocks = 32;

    void enter() const { driver_.cuCtxSetCurrent(context_); }

    [[nodiscard]] int attribute(Constant which) const {
        int value = 0;
        driver_.check(driver_.cuDeviceGetAttribute(&value, which, device_), "describe the GPU");
        return value;
    }

    void describe(int ordinal) {
        char name[256] = {};
        driver_.check(driver_.cuDeviceGetName(name, sizeof name - 1, device_), "name the GPU");
        const int major = attribute(device_attribute_compute_capability_major);
        const int minor = attribute(device_attribute_compute_capability_minor);
        info_ = {
            .id = fmt::format("cuda:{}", ordinal),
            .name = name,
            .target =
                fmt::format("sm_{}{}{}", major, minor, major >= 9 ? "a" : ""),  // "a" adds the chip's own instructions.
            .driver = driver_.version,
            .compiler =
                fmt::format("CUDA {}.{} driver JIT", driver_.cuda_version / 1000, driver_.cuda_version % 1000 / 10),
            .ptx_version = newest_ptx_version(driver_.cuda_version),
            .is_hardware = true,
        };
    }

    const Driver& driver_ = Driver::get();
    int device_ = 0;
    CUctx_st* context_ = nullptr;
    CUstream_st* stream_ = nullptr;
    DeviceInfo info_;

    std::mutex blocks_mutex_;
    std::map<DeviceAddress, size_t> block_sizes_;
    std::multimap<size_t, DeviceAddress> spare_blocks_;
};

}  // namespace

std::unique_ptr<Runtime> open_runtime(int ordinal) {
    return std::make_unique<CudaRuntime>(ordinal);
}

}  // namespace assay::cuda
