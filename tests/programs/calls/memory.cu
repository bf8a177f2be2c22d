#include <cstdlib>
#include <numeric>

#include "calls.hpp"

static void show_pointer(const void* pointer) {
    cudaPointerAttributes attributes;
    DO(cudaPointerGetAttributes(&attributes, pointer));
    std::printf("type %d on %d, %d %d;", attributes.type, attributes.device, attributes.devicePointer == pointer,
                attributes.hostPointer == pointer);
    for (const int attribute : {2, 3, 4, 6, 8, 9, 11, 12, 13, 16}) {
        uint64_t value = 0;
        const int status =
            cuPointerGetAttribute(&value, static_cast<CUpointer_attribute>(attribute), address_of(pointer));
        std::printf(" %d:%d:%lld", attribute, status,
                    static_cast<long long>(value >> 32 != 0 ? value - address_of(pointer) : value));
    }
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    int type = -7, device = -7;
    void* answers[] = {&type, &device};
    DO(cuPointerGetAttributes(2, asked, answers, address_of(pointer)));
    std::printf("; %d %d\n", type, device);
}

PART(allocations) {
    void* pointer = &pointer;
    size_t size = 0;
    CUdeviceptr base = 0;
    SHOW(cudaMalloc(&pointer, 0));
    SHOW(pointer == nullptr);
    SHOW(cuMemAlloc(&base, 0));
    SHOW(cuMemFree(0));
    SHOW(cudaMalloc(&pointer, size_t{100} << 30));
    SHOW(cudaMalloc(nullptr, 4));
    int* values = zeros(100);
    SHOW(address_of(values) % 512);
    DO(cuMemGetAddressRange(&base, &size, address_of(values + 9)));
    SHOW(base == address_of(values) && size == 400);
    SHOW(cuMemGetAddressRange(&base, &size, 4096));
    show_pointer(values + 1);
    show_pointer(&size);
    SHOW(cudaFree(values + 1));
    SHOW(cudaFreeHost(values));
    SHOW(cudaFree(values));
    SHOW(cudaFree(values));
    DO(cudaMallocPitch(&pointer, &size, 513, 3));
    SHOW(size);
    SHOW(cuMemAllocPitch(&base, &size, 100, 3, 5));
}

PART(pinned_memory) {
    int *pinned = nullptr, *mapped = nullptr;
    unsigned flags = 0;
    DO(cudaHostAlloc(&pinned, 64, cudaHostAllocPortable));
    DO(cudaHostGetFlags(&flags, pinned));
    SHOW(flags);
    DO(cudaHostGetDevicePointer(&mapped, pinned + 1, 0));
    SHOW(mapped == pinned + 1);
    pinned[1] = 5;
    add_to<<<1, 1>>>(mapped, 2);
    show_words(mapped, 1);
    show_pointer(pinned + 1);
    SHOW(cudaFree(pinned));
    SHOW(cudaHostUnregister(pinned));
    SHOW(cudaHostRegister(pinned, 4, 0));
    SHOW(cudaHostAlloc(&mapped, 4, 0x100));
    SHOW(cudaHostGetDevicePointer(&mapped, &flags, 0));
    int* own = static_cast<int*>(std::aligned_alloc(4096, 4096));
    DO(cudaHostRegister(own, 4096, cudaHostRegisterMapped));
    SHOW(cudaHostRegister(own + 1, 4, 0));
    show_pointer(own);
    SHOW(cudaFreeHost(own));
    SHOW(cudaHostUnregister(own + 1));
    SHOW(cudaHostUnregister(own));
    SHOW(cudaHostUnregister(own));
}

PART(copies) {
    std::vector<int> host(64);
    std::iota(host.begin(), host.end(), 0);
    int* values = zeros(16);
    SHOW(cudaMemcpy(values, host.data(), 68, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(values, host.data(), 8, static_cast<cudaMemcpyKind>(9)));
    SHOW(cudaMemcpy(host.data(), values, 8, cudaMemcpyDeviceToDevice));
    SHOW(cudaMemcpy(nullptr, host.data(), 8, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2D(values, 4, host.data(), 8, 8, 2, cudaMemcpyHostToDevice));
    SHOW(cudaMemset(values, 1, 68));
    SHOW(cudaMemset(host.data(), 1, 4));
    SHOW(cudaMemset2D(values, 4, 1, 8, 2));
    SHOW(cuMemsetD32(address_of(values) + 2, 1, 1));
    DO(cuMemsetD2D32(address_of(values), 16, 0x12345678, 1, 3));
    DO(cuMemsetD16(address_of(values + 1), 0xabcd, 3));
    show_words(values, 10);

    cudaPitchedPtr box;
    DO(cudaMalloc3D(&box, {12, 3, 2}));
    std::printf("%zu %zu %zu\n", box.pitch, box.xsize, box.ysize);
    DO(cudaMemset3D(box, 1, {12, 3, 2}));
    cudaMemcpy3DParms copy{.srcPos = {4, 1, 1},
                           .srcPtr = {host.data(), 16, 16, 4},
                           .dstPos = {0, 1, 0},
                           .dstPtr = box,
                           .extent = {8, 2, 2},
                           .kind = cudaMemcpyHostToDevice};
    DO(cudaMemcpy3D(&copy));
    copy.extent.height = 3;
    SHOW(cudaMemcpy3D(&copy));
    copy = {.srcPtr = box, .dstPtr = {values, 8, 8, 3}, .extent = {8, 3, 2}, .kind = cudaMemcpyDefault};
    DO(cudaMemcpy3D(&copy));
    show_words(values, 12);
    const CUDA_MEMCPY2D rows{.srcXInBytes = 4,
                             .srcY = 2,
                             .srcMemoryType = CU_MEMORYTYPE_HOST,
                             .srcHost = host.data(),
                             .srcPitch = 32,
                             .dstY = 1,
                             .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                             .dstDevice = address_of(values),
                             .dstPitch = 8,
                             .WidthInBytes = 4,
                             .Height = 2};
    DO(cuMemcpy2DUnaligned(&rows));
    DO(cuMemcpyDtoD(address_of(values), address_of(values + 4), 4));
    show_words(values, 6);
}

PART(pools) {
    cudaStream_t stream = new_stream();
    cudaMemPool_t usual = nullptr, own = nullptr;
    DO(cudaDeviceGetDefaultMemPool(&usual, 0));
    const auto show_pool = [&](cudaMemPool_t pool) {
        DO(cudaStreamSynchronize(stream));
        for (int attribute = 1; attribute <= 8; ++attribute) {
            uint64_t value = 0;
            DO(cudaMemPoolGetAttribute(pool, static_cast<cudaMemPoolAttr>(attribute), &value));
            std::printf(" %llu", static_cast<unsigned long long>(value));
        }
        std::puts("");
    };
    int* values = nullptr;
    show_pool(usual);
    DO(cudaMallocAsync(&values, 1000, stream));
    DO(cudaMemsetAsync(values, 1, 1000, stream));
    add_to<<<1, 2, 0, stream>>>(values, 1);
    show_pool(usual);
    show_words(values, 3);
    DO(cudaFreeAsync(values, stream));
    show_pool(usual);
    const cudaMemPoolProps properties{.allocType = cudaMemAllocationTypePinned,
                                      .location = {cudaMemLocationTypeDevice, 0}};
    DO(cudaMemPoolCreate(&own, &properties));
    uint64_t threshold = UINT64_MAX;
    DO(cudaMemPoolSetAttribute(own, cudaMemPoolAttrReleaseThreshold, &threshold));
    SHOW(cudaMemPoolSetAttribute(own, cudaMemPoolAttrUsedMemHigh, &threshold));
    DO(cudaMallocFromPoolAsync(&values, 40 << 20, own, stream));
    DO(cudaFreeAsync(values, stream));
    show_pool(own);
    DO(cudaMemPoolTrimTo(own, 0));
    show_pool(own);
    SHOW(cudaMemPoolDestroy(own));
    SHOW(cudaMemPoolDestroy(usual));
    SHOW(cudaFreeAsync(zeros(1), stream));
    SHOW(cudaFreeAsync(nullptr, stream));
}

PART(virtual_memory) {
    DO(cudaFree(nullptr));
    const CUmemAllocationProp properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                         .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    size_t page = 0;
    DO(cuMemGetAllocationGranularity(&page, &properties, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED));
    SHOW(page);
    CUdeviceptr start = 0;
    CUmemGenericAllocationHandle first = 0, second = 0, found = 0;
    SHOW(cuMemAddressReserve(&start, 100, 0, 0, 0));
    SHOW(cuMemCreate(&first, 4096, &properties, 0));
    DO(cuMemAddressReserve(&start, 4 * page, 0, 0, 0));
    SHOW(start % page);
    DO(cuMemCreate(&first, page, &properties, 0));
    DO(cuMemCreate(&second, page, &properties, 0));
    DO(cuMemMap(start, page, 0, first, 0));
    SHOW(cuMemMap(start, page, 0, second, 0));
    DO(cuMemMap(start + page, page, 0, second, 0));
    DO(cuMemMap(start + 2 * page, page, 0, first, 0));
    SHOW(cuMemsetD8(start, 0, 4));
    const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    SHOW(cuMemSetAccess(start, 4 * page, &access, 1));
    DO(cuMemSetAccess(start, 3 * page, &access, 1));
    DO(cuMemsetD8(start, 0, 2 * page));
    int* const border = reinterpret_cast<int*>(start + page) - 1;
    add_to<<<1, 2>>>(border, 6);
    show_words(border, 3);
    show_words(reinterpret_cast<int*>(start + 3 * page) - 2, 2);
    DO(cuMemRetainAllocationHandle(&found, border + 1));
    SHOW(found == second);
    DO(cuMemRelease(found));
    DO(cuMemRelease(second));
    show_words(border + 1, 1);
    SHOW(cuMemFree(start));
    SHOW(cuMemAddressFree(start, 4 * page));
    DO(cuMemUnmap(start + page, 2 * page));
    SHOW(cuMemsetD8(start + page, 0, 4));
    show_words(border, 1);
    DO(cuMemUnmap(start, page));
    SHOW(cuMemAddressFree(start, 4 * page));
}
