// Prints the time of one launch of an empty kernel and the wait for it: by CUDA from nvcc, and otherwise by OpenCL.

#include <chrono>
#include <cstdio>

#ifdef __CUDACC__
__global__ void nothing() {}

bool launch_and_wait() {
    nothing<<<1, 32>>>();
    return cudaDeviceSynchronize() == cudaSuccess;
}
#else
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>

bool launch_and_wait() {
    static cl_command_queue queue = nullptr;
    static const cl_kernel kernel = [] {
        const char* source = "kernel void nothing() {}";
        cl_platform_id platform = nullptr;
        cl_device_id device = nullptr;
        clGetPlatformIDs(1, &platform, nullptr);
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr);
        cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
        queue = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
        cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
        clBuildProgram(program, 1, &device, "", nullptr, nullptr);
        return clCreateKernel(program, "nothing", nullptr);
    }();
    const size_t threads = 32;
    return clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &threads, &threads, 0, nullptr, nullptr) == CL_SUCCESS &&
           clFinish(queue) == CL_SUCCESS;
}
#endif

int main() {
    constexpr int launches = 20'000;
    bool works = launch_and_wait();
    const auto start = std::chrono::steady_clock::now();
    for (int count = 0; works && count < launches; ++count) {
        works = launch_and_wait();
    }
    std::printf("seconds %g\n",
                std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / launches);
    return works ? 0 : 1;
}
