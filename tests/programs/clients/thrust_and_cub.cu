// Thrust's and CUB's algorithms. It is built with no -arch, as many do, so its PTX is compiled as it runs.

#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/random.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform_reduce.h>

#include <cstdio>
#include <cub/device/device_histogram.cuh>

#include "digest.hpp"

struct Normal {
    __device__ float operator()(int place) const {
        thrust::minstd_rand engine;
        engine.discard(2 * place);
        return thrust::normal_distribution<float>()(engine);
    }
};

struct Wave {
    __device__ float operator()(float x) const { return sinf(x) * x + __expf(x) / 3; }
};

template <typename Value>
void show(const char* name, const thrust::device_vector<Value>& values) {
    const thrust::host_vector<Value> copy = values;
    show_digest(name, copy.data(), copy.size() * sizeof(Value));
}

int main() {
    thrust::device_vector<float> values(100'000);
    thrust::tabulate(values.begin(), values.end(), Normal());
    show("random", values);
    std::printf("%a\n", thrust::transform_reduce(values.begin(), values.end(), Wave(), 0.0F, cuda::std::plus<float>()));
    thrust::sort(values.begin(), values.end());
    show("sorted", values);

    thrust::device_vector<int> counts(64);
    size_t bytes = 0;
    const auto count = [&](void* scratch) {
        cub::DeviceHistogram::HistogramEven(scratch, bytes, values.data().get(), counts.data().get(), 65, -4.0F, 4.0F,
                                            100'000);
    };
    count(nullptr);
    count(thrust::device_vector<char>(bytes).data().get());
    thrust::inclusive_scan(counts.begin(), counts.end(), counts.begin());
    show("counted", counts);
}
