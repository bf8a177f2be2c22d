#include <atomic>
#include <cstring>
#include <memory>
#include <mutex>

#include "cuda/calls/export.hpp"
#include "cuda/calls/layouts.hpp"
#include "cuda/state/handles.hpp"
#include "cuda/state/stream_capture.hpp"
#include "runtime/library_work.hpp"

namespace assay::libcuda {
namespace {

std::atomic<const Pool*> chosen_pool = nullptr;

std::shared_ptr<Pool> pool_at(const Pool* handle) {
    device();
    return Handles<Pool>::find(handle, Code::invalid_value);
}

std::shared_ptr<Pool> pool_of_device(int number) {
    require_device(number);
    const std::shared_ptr<Pool> chosen = Handles<Pool>::look_up(chosen_pool);
    return chosen ? chosen : Pool::usual();
}

void require_device_memory(Location place) {
    if (place.type != Location::on_device) {
        unsupported("assay has pools only of the device's memory");
    }
    require_device(place.id);
}

void get_usual_pool(Pool** pool, int number) {
    require_device(number);
    given(pool) = Pool::usual().get();
}

void get_usual_pool_at(Pool** pool, const Location* place) {
    require_device_memory(given(place));
    get_usual_pool(pool, 0);
}

void get_pool_at(Pool** pool, const Location* place) {
    require_device_memory(given(place));
    given(pool) = pool_of_device(0).get();
}

void choose_pool(int number, const Pool* handle) {
    require_device(number);
    chosen_pool = pool_at(handle).get();
}

void create_pool(Pool** pool, const MemoryProperties* properties) {
    if (given(properties).type != MemoryProperties::pinned) {
        unsupported("assay has pools only of pinned memory");
    }
    require_device_memory(properties->place);
    given(pool) = Handles<Pool>::add(std::make_shared<Pool>());
}

void destroy_pool(const Pool* handle) {
    if (pool_at(handle) == Pool::usual()) {
        bad_input("the device's own pool cannot be destroyed");
    }
    Handles<Pool>::remove(handle);
}

size_t bytes_of_attribute(int attribute) {
    if (attribute < Pool::first || attribute >= Pool::end) {
        bad_input("a pool has no attribute {}", attribute);
    }
    return attribute < Pool::threshold ? sizeof(int) : sizeof(uint64_t);
}

void get_pool_attribute(const Pool* handle, int attribute, char* value) {
    const std::shared_ptr<Pool> pool = pool_at(handle);
    const size_t bytes = bytes_of_attribute(attribute);
    const std::lock_guard lock(pool->mutex);
    std::memcpy(&given(value), &pool->attribute[attribute], bytes);
}

void set_pool_attribute(const Pool* handle, int attribute, const char* place) {
    const std::shared_ptr<Pool> pool = pool_at(handle);
    uint64_t value = 0;
    std::memcpy(&value, &given(place), bytes_of_attribute(attribute));
    const bool is_mark = attribute == Pool::most_reserved || attribute == Pool::most_used;
    if (attribute > Pool::threshold && (!is_mark || value != 0)) {
        bad_input("attribute {} of a pool cannot be {}", attribute, value);
    }
    const std::lock_guard lock(pool->mutex);
    pool->attribute[attribute] = is_mark ? pool->attribute[attribute - 1] : value;
}

void set_pool_access(const Pool* handle, const Access* accesses, size_t count) {
    pool_at(handle);
    for (const Access& access : given(accesses, count)) {
        require_device_memory(access.place);
        if (access.flags != Access::read_and_write) {
            bad_input("a device always reads and writes its own pools");
        }
    }
}

void get_pool_access(int* flags, const Pool* handle, const Location* place) {
    pool_at(handle);
    given(flags) = given(place).type == Location::on_device ? Access::read_and_write : Access::none;
}

void allocate_from(uint64_t* address, size_t bytes, const Pool* pool, const Stream* handle) {
    const std::shared_ptr<Stream> stream = stream_at(handle);
    given(address) = 0;
    if (bytes == 0) {
        return;
    }
    const std::shared_ptr<Allocation> allocation = allocate(Allocation::Kind::device, bytes);
    if (Work work = AllocationWork{allocation}; !add_to_capture(*stream, work)) {
        require_no_strict_capture();
        allocation->pool = pool_at(pool);
        list(allocation);
    }
    *address = allocation->address;
}

void allocate_in_order(uint64_t* address, size_t bytes, const Stream* stream) {
    allocate_from(address, bytes, pool_of_device(0).get(), stream);
}

void free_in_order(uint64_t address, const Stream* handle) {
    const std::shared_ptr<Stream> stream = stream_at(handle);
    if (Work work = FreeWork{address}; address != 0 && !add_to_capture(*stream, work)) {
        require_no_strict_capture();
        std::shared_ptr<Allocation> allocation = unlist(address, {Allocation::Kind::device});
        if (is_emulated && allocation->pool) {
            // Later kernels must not reach it, though it lives on for a while. A graph's own comes back at each launch.
            stream->submit(OwnWork{LibraryWork{[address] {
                model_memory()->put({address});
                return std::vector<ReachedRows>();
            }}});
        }
        defer_free(std::move(allocation));
    }
}

}  // namespace

ASSAY_BOTH(cuDeviceGetDefaultMemPool, cudaDeviceGetDefaultMemPool, get_usual_pool);
ASSAY_BOTH(cuDeviceGetMemPool, cudaDeviceGetMemPool,
           [](Pool** pool, int number) { given(pool) = pool_of_device(number).get(); });
ASSAY_BOTH(cuDeviceSetMemPool, cudaDeviceSetMemPool, choose_pool);
ASSAY_BOTH(cuMemGetDefaultMemPool, cudaMemGetDefaultMemPool, get_usual_pool_at);
ASSAY_BOTH(cuMemGetMemPool, cudaMemGetMemPool, get_pool_at);
ASSAY_BOTH(cuMemPoolCreate, cudaMemPoolCreate, create_pool);
ASSAY_BOTH(cuMemPoolDestroy, cudaMemPoolDestroy, destroy_pool);
ASSAY_BOTH(cuMemPoolGetAttribute, cudaMemPoolGetAttribute, get_pool_attribute);
ASSAY_BOTH(cuMemPoolSetAttribute, cudaMemPoolSetAttribute, set_pool_attribute);
ASSAY_BOTH(cuMemPoolSetAccess, cudaMemPoolSetAccess, set_pool_access);
ASSAY_BOTH(cuMemPoolGetAccess, cudaMemPoolGetAccess, get_pool_access);
ASSAY_BOTH(cuMemPoolTrimTo, cudaMemPoolTrimTo, [](const Pool* pool, size_t bytes) { pool_at(pool)->trim_to(bytes); });
ASSAY_BOTH(cuMemAllocAsync, cudaMallocAsync, allocate_in_order);
ASSAY_BOTH(cuMemAllocFromPoolAsync, cudaMallocFromPoolAsync, allocate_from);
ASSAY_BOTH(cuMemFreeAsync, cudaFreeAsync, free_in_order);

// A graph's memory goes with the graph, so none is ever left to trim.
ASSAY_BOTH(cuDeviceGraphMemTrim, cudaDeviceGraphMemTrim, require_device);

}  // namespace assay::libcuda
