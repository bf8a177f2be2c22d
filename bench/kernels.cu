// Runs one kernel of kernels.cl: by CUDA from nvcc, and otherwise by OpenCL.
//     kernels FILE NAME THREADS N
// It prints the processor's seconds and the clock's for a launch after the first, and the sum of the results.

#include <chrono>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <functional>
#include <map>
#include <numeric>
#include <random>
#include <sstream>
#include <string>
#include <vector>

constexpr size_t elements = 1 << 23;
constexpr size_t bytes = elements * sizeof(float);
constexpr size_t group_size = 256;

struct Job {
    std::string file;
    std::string name;
    size_t threads;
    int n;
    std::vector<float> a;
    std::vector<float> b;
};

struct Ready {
    std::function<bool()> launch_and_wait;
    std::function<void(float*)> read_results;
};

#ifdef __CUDACC__
#include "kernels.cl"

Ready prepare(Job& job) {
    const std::map<std::string, decltype(&product)> kernels = {
        {"product", product}, {"bodies", bodies},       {"softmax", softmax},     {"escape", escape},
        {"stencil", stencil}, {"transpose", transpose}, {"histogram", histogram}, {"sparse", sparse}};
    float* memory = nullptr;
    cudaMalloc(&memory, 3 * bytes);
    cudaMemcpy(memory, job.a.data(), bytes, cudaMemcpyDefault);
    cudaMemcpy(memory + elements, job.b.data(), bytes, cudaMemcpyDefault);
    float* const out = memory + 2 * elements;
    return {[&job, memory, out, kernel = kernels.at(job.name)] {
                kernel<<<job.threads / group_size, group_size>>>(memory, memory + elements, out, job.n);
                return cudaDeviceSynchronize() == cudaSuccess;
            },
            [&job, out](float* to) { cudaMemcpy(to, out, job.threads * sizeof(float), cudaMemcpyDefault); }};
}
#else
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>

Ready prepare(Job& job) {
    const std::string text = (std::ostringstream() << std::ifstream(job.file).rdbuf()).str();
    const char* source = text.c_str();
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    clGetPlatformIDs(1, &platform, nullptr);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr);
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    clBuildProgram(program, 1, &device, "", nullptr, nullptr);
    cl_kernel kernel = clCreateKernel(program, job.name.c_str(), nullptr);
    cl_mem buffer = nullptr;
    cl_uint argument = 0;
    for (float* const contents : {job.a.data(), job.b.data(), job.a.data()}) {
        buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, contents, nullptr);
        clSetKernelArg(kernel, argument++, sizeof buffer, &buffer);
    }
    clSetKernelArg(kernel, argument, sizeof job.n, &job.n);
    return {[&job, queue, kernel] {
                return clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &job.threads, &group_size, 0, nullptr,
                                              nullptr) == CL_SUCCESS &&
                       clFinish(queue) == CL_SUCCESS;
            },
            [&job, queue, buffer](float* to) {
                clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, job.threads * sizeof(float), to, 0, nullptr, nullptr);
            }};
}
#endif

int main(int, char** arguments) {
    Job job{arguments[1], arguments[2], std::stoul(arguments[3]), std::stoi(arguments[4])};
    std::minstd_rand random;
    for (std::vector<float>* values : {&job.a, &job.b}) {
        values->resize(elements);
        for (float& value : *values) {
            value = static_cast<float>(random() % 4096) / 4096;
        }
    }
    const Ready ready = prepare(job);
    bool works = ready.launch_and_wait();
    const std::clock_t first_tick = std::clock();
    const auto start = std::chrono::steady_clock::now();
    works = works && ready.launch_and_wait();
    const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
    const double processor = static_cast<double>(std::clock() - first_tick) / CLOCKS_PER_SEC;

    std::vector<float> results(job.threads);
    ready.read_results(results.data());
    std::printf("processor %g\nwall %g\nsum %.9g\n", processor, wall.count(),
                std::accumulate(results.begin(), results.end(), 0.0));
    return works ? 0 : 1;
}
