// Kernels that use what a replay has to get right. The argument names the one to run:
//     list calls math crash texture graph cluster
// It prints a checksum of the result, and exits with 7.

#include <cooperative_groups.h>

#include <cstdio>
#include <string>
#include <vector>

constexpr int count = 256;

struct Node {
    Node* next;
    unsigned value;
};

__device__ unsigned visits = 1000;
__constant__ unsigned weights[4];

/// Reverses the list, so that its outputs hold pointers too.
extern "C" __global__ void walk_list(Node** head, unsigned* out) {
    Node* reversed = nullptr;
    for (Node* node = *head; node != nullptr;) {
        out[visits % count] = node->value * weights[visits % 4];
        ++visits;
        Node* next = node->next;
        node->next = reversed;
        reversed = node;
        node = next;
    }
    *head = reversed;
}

struct Pair {
    unsigned low;
    double high;
};

__device__ __noinline__ Pair split(Pair pair, const unsigned* digits) {
    return {pair.low + digits[pair.low % 7], pair.high * 3};
}

__device__ __noinline__ unsigned is_odd(unsigned n, unsigned* trail);

__device__ __noinline__ unsigned is_even(unsigned n, unsigned* trail) {
    unsigned own[2] = {n, trail[n % 2]};
    return n == 0 ? 1 : is_odd(n - 1, own) * 3 + own[1];
}

__device__ __noinline__ unsigned is_odd(unsigned n, unsigned* trail) {
    trail[1] += n;
    return n == 0 ? 0 : is_even(n - 1, trail) + is_even(n / 4, trail);
}

struct Shape {
    __device__ virtual unsigned area(unsigned side) const { return side * side; }
};

struct Strip : Shape {
    __device__ unsigned area(unsigned side) const override { return side * 2; }
};

__device__ __noinline__ unsigned measure(const Shape& shape, unsigned side) {
    return shape.area(side);
}

__device__ __noinline__ unsigned from_neighbour(unsigned* tile, unsigned value) {
    tile[threadIdx.x] = value;
    __syncthreads();
    return tile[threadIdx.x ^ 37] + __shfl_xor_sync(0xffffffff, value, 1);
}

extern "C" __global__ void calls(unsigned* out) {
    extern __shared__ unsigned tile[];
    static constexpr unsigned primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
    const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned digits[7];
    for (unsigned index = 0; index < 7; ++index) {
        digits[index] = primes[(thread + index) % 8] * out[thread * 4];
    }
    const Pair pair = split({thread, thread * 0.25}, digits);
    const Shape square;
    const Strip strip;
    reinterpret_cast<uint4*>(out)[thread] = {
        pair.low + static_cast<unsigned>(pair.high), is_even(thread % 9, digits),
        measure(thread % 3 == 0 ? square : static_cast<const Shape&>(strip), thread), from_neighbour(tile, pair.low)};
}

#ifndef WITHOUT_LIBRARIES
template <typename Real>
__device__ Real many_functions(Real x, Real y, unsigned which) {
    int whole = 0;
    switch (which % 32) {
        case 0: return sin(x * Real(1e20)) + cos(y);
        case 1: return tan(x * 1000);
        case 2: return pow(y, x);
        case 3: return exp(x) + expm1(y) + exp10(x);
        case 4: return log(y) + log1p(y) + log10(y) + log2(y);
        case 5: return erf(x) + erfc(x) + erfcx(y);
        case 6: return erfinv(x / 9) + normcdfinv(y / 9);
        case 7: return tgamma(x);
        case 8: return lgamma(x);
        case 9: return atan2(x, y) + asin(x / 9) + acos(x / 9);
        case 10: return sinh(x) + cosh(x) + tanh(x);
        case 11: return asinh(x) + acosh(y + 1) + atanh(x / 9);
        case 12: return cbrt(x) + rcbrt(y) + rsqrt(y) + sqrt(y);
        case 13: return hypot(x, y) + rhypot(x, y);
        case 14: return fmod(x * Real(1e10), y) + remainder(x, y) + remquo(x, y, &whole) + whole;
        case 15: return j0(x * 5) + j1(x) + y0(y) + y1(y * 5);
        case 16: return jn(3, x) + yn(2, y);
        case 17: return cyl_bessel_i0(x) + cyl_bessel_i1(x);
        case 18: return sinpi(x) + cospi(x);
        case 19: return frexp(x, &whole) + ldexp(y, whole) + logb(x) + nextafter(x, y);
        case 20: return round(x) + rint(x) + llround(x) + trunc(x) + fdim(x, y);
        case 21: return __expf(x) + __logf(y) + __sinf(x) + __powf(y, x) + __fdividef(x, y);
        default: return x / y + normcdf(x);
    }
}

extern "C" __global__ void math(unsigned* out) {
    const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
    const double x = static_cast<int>(thread * 2654435761U) / 2.7e8;
    const double y = (out[thread * 4] * 40503 % 8191 + 1) / 1024.0;
    out[thread * 4] = __float_as_uint(many_functions<float>(x, y, thread));
    reinterpret_cast<double*>(out)[thread * 2 + 1] = many_functions<double>(x, y, thread);
}

extern "C" __global__ void crash(unsigned* out) {
    out[size_t{1} << 38] = out[0];
}

extern "C" __global__ void textured(unsigned* out, cudaTextureObject_t texture) {
    out[threadIdx.x] = texture == 0 ? 1 : tex1Dfetch<unsigned>(texture, threadIdx.x);
}

extern "C" __global__ void clustered(unsigned* out) {
    out[blockIdx.x] = cooperative_groups::this_cluster().block_rank();
}

void run_with_libraries(const std::string& name, unsigned* out) {
    if (name == "math") {
        math<<<2, count / 2>>>(out);
    } else if (name == "crash") {
        crash<<<1, 1>>>(out);
    } else if (name == "texture") {
        textured<<<1, 32>>>(out, 0);
    } else if (name == "cluster") {
        cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
        cluster.val.clusterDim = {4, 1, 1};
        const cudaLaunchConfig_t config{dim3(8), dim3(1), 0, nullptr, &cluster, 1};
        cudaLaunchKernelEx(&config, clustered, out);
    } else if (name == "graph") {
        cudaStream_t stream = nullptr;
        cudaGraph_t graph = nullptr;
        cudaGraphExec_t executable = nullptr;
        cudaStreamCreate(&stream);
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
        math<<<2, count / 2, 0, stream>>>(out);
        cudaStreamEndCapture(stream, &graph);
        cudaGraphInstantiate(&executable, graph);
        cudaGraphLaunch(executable, stream);
    }
}
#else
void run_with_libraries(const std::string&, unsigned*) {}
#endif

template <typename Value>
Value* on_device(const std::vector<Value>& values) {
    Value* copy = nullptr;
    cudaMalloc(&copy, values.size() * sizeof(Value));
    cudaMemcpy(copy, values.data(), values.size() * sizeof(Value), cudaMemcpyHostToDevice);
    return copy;
}

int main(int argc, char** argv) {
    const std::string name = argc > 1 ? argv[1] : "";
    std::vector<unsigned> words(4 * count);
    for (unsigned index = 0; index < words.size(); ++index) {
        words[index] = index * index + 1;
    }
    unsigned* out = on_device(words);
    if (name == "list") {
        Node* head = nullptr;
        for (unsigned value = 1; value <= 20; ++value) {
            head = on_device<Node>({{head, value}});
        }
        cudaMemcpyToSymbol(weights, &words[5], sizeof weights);
        Node** cell = on_device<Node*>({head});
        walk_list<<<1, 1>>>(cell, out);
        walk_list<<<1, 1>>>(cell, out);
    } else if (name == "calls") {
        calls<<<2, count / 2, count / 2 * sizeof(unsigned)>>>(out);
    } else {
        run_with_libraries(name, out);
    }
    const cudaError_t result = cudaMemcpy(words.data(), out, words.size() * sizeof(unsigned), cudaMemcpyDeviceToHost);
    unsigned sum = 0;
    for (const unsigned word : words) {
        sum = sum * 31 + word;
    }
    std::printf("%s %08x\n", cudaGetErrorName(result), sum);
    return 7;
}
