// The least that a program on the driver API can do for each row of the speed table. It uses none of assay's code.
// With the argument "first" it gives one answer and exits.

#include <cstdint>
#include <cstdlib>
#include <string>

#include "driver_call.hpp"
#include "measure.hpp"

namespace {

void* compile(const std::string& body) {
    const std::string code = R"(.version 8.0
        .target sm_90a
        .address_size 64
        .entry k(.param .u64 data) {
        .reg .b64 p; .reg .b32 i, t, a, b, d, e, n, stop, za, zb; .reg .pred q;
        ld.param.u64 p, [data]; mov.u32 i, %ctaid.x; mov.u32 t, %tid.x;)" +
                             body + "}";
    void* module = nullptr;
    void* function = nullptr;
    call("cuModuleLoadData", &module, code.c_str());
    call("cuModuleGetFunction", &function, module, "k");
    return function;
}

void* compile_rows_kernel(int variant) {
    return compile(R"(mad.lo.u32 i, i, 128, t; mad.wide.u32 p, i, 4, p;
        ld.global.b32 a, [p]; ld.global.b32 b, [p + 4096];
        fma.rn.f32 d, a, b, )" +
                   std::to_string(variant) + ".5; st.global.b32 [p + 8192], d;");
}

/// 8,192 groups of 256 threads count the inputs on which `first` (a to d) and `second` (b to e) differ.
/// Two zeros from memory keep the compiler from merging the sides.
void* compile_count_kernel(const std::string& first, const std::string& second) {
    std::string body = R"(ld.global.b32 za, [p + 8]; ld.global.b32 zb, [p + 12];
        mad.lo.u32 i, i, 524288, t; add.u32 stop, i, 524288; mov.u32 n, 0; again:)";
    for (int row = 0; row < 8; ++row) {
        body.append("xor.b32 t, i, ").append(std::to_string(row * 256)).append("; xor.b32 a, t, za; xor.b32 b, t, zb;");
        body.append(first).append(second).append("setp.ne.b32 q, d, e; @q add.u32 n, n, 1;");
    }
    return compile(body + R"(add.u32 i, i, 2048; setp.ne.u32 q, i, stop; @q bra again;
        redux.sync.add.u32 n, n, -1; setp.ne.u32 q, n, 0; mov.u32 t, %laneid; setp.eq.and.u32 q, t, 0, q;
        @q red.global.add.u32 [p], n;)");
}

void run(void* function, unsigned groups, unsigned threads, void* data) {
    static const KernelLauncher launch("cuLaunchKernel");
    static const DriverCall<void*> wait("cuStreamSynchronize");
    void* arguments[] = {&data};
    launch(function, groups, 1, 1, threads, 1, 1, 0, nullptr, arguments, nullptr);
    wait(nullptr);
}

void measure_count(const char* name, const std::string& first, const std::string& second, uint32_t expected) {
    void* const kernel = compile_count_kernel(first, second);
    void* counter = nullptr;
    call("cuMemAlloc_v2", &counter, size_t{16});
    measure(name, 51, [&](int) {
        uint32_t count = 0;
        call("cuMemsetD32_v2", counter, 0U, size_t{4});
        run(kernel, 8192, 256, counter);
        call("cuMemcpyDtoH_v2", &count, counter, sizeof count);
        if (count != expected) {
            std::fprintf(stderr, "%s counted %u\n", name, count);
            std::exit(1);
        }
    });
}

}  // namespace

int main(int argc, char** argv) {
    constexpr size_t rows = 1024;
    constexpr unsigned map_to_device = 2;
    void* context = nullptr;
    float* data = nullptr;
    call("cuInit", 0U);
    call("cuDevicePrimaryCtxRetain", &context, 0);
    call("cuCtxSetCurrent", context);
    call("cuMemHostAlloc", &data, 3 * rows * sizeof(float), map_to_device);
    std::fill_n(data, 2 * rows, 1.5F);
    void* const known = compile_rows_kernel(0);
    run(known, rows / 128, 128, data);
    if (argc > 1 && std::string(argv[1]) == "first") {
        std::printf("%g\n", data[2 * rows]);
        return 0;
    }
    measure("new_snippet", 51, [&](int variant) { run(compile_rows_kernel(variant + 1), rows / 128, 128, data); });
    measure("known_snippet", 5001, [&](int) { run(known, rows / 128, 128, data); });
    measure_count("sweep_agree", "rcp.rn.f32 d, a;", "div.rn.f32 e, 1.0, b;", 0);
    measure_count("sweep_agree_cheap", "not.b32 d, a;", "xor.b32 e, b, -1;", 0);
    measure_count("sweep_differ", "rcp.approx.ftz.f32 d, a;", "rcp.rn.f32 e, b;", 604832428);
}
