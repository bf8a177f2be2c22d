// Launches, graphs and raw SASS through assay, each beside the same work done on the driver API in this process.

#include <string>

#include "assay/probe.hpp"
#include "assay/runtime.hpp"
#include "driver_call.hpp"
#include "lang/sass/word_text.hpp"
#include "measure.hpp"

namespace {

constexpr int launches = 1000;
constexpr const char* counting_kernel = R"(.version 8.0
    .target sm_90a
    .address_size 64
    .entry k(.param .u64 counter) { .reg .b64 p; ld.param.u64 p, [counter]; red.global.add.u32 [p], 1; })";

void measure_launches() {
    constexpr unsigned non_blocking = 1;
    const assay::Runtime runtime = assay::open_runtime("cuda");
    const assay::Library library = runtime.load(assay::Module(counting_kernel));
    const assay::Kernel kernel = library.kernel("k");
    const assay::DeviceMemory counter = runtime.allocate(4);
    const assay::Stream stream = runtime.make_stream();
    const auto ours = [&] {
        for (int launch = 0; launch < launches; ++launch) {
            stream.launch(kernel, {.group = {32}}, counter);
        }
    };

    // The runtime has made its context current on this thread.
    void *module = nullptr, *function = nullptr, *native_stream = nullptr, *graph = nullptr, *executable = nullptr;
    call("cuModuleLoadData", &module, library.compilation().machine_code.data());
    call("cuModuleGetFunction", &function, module, "k");
    call("cuStreamCreate", &native_stream, non_blocking);
    const KernelLauncher launch_kernel("cuLaunchKernel");
    const DriverCall<void*> wait("cuStreamSynchronize");
    const DriverCall<void*, void*> launch_graph("cuGraphLaunch");
    const auto native = [&] {
        assay::DevicePointer address = counter;
        void* arguments[] = {&address};
        for (int launch = 0; launch < launches; ++launch) {
            launch_kernel(function, 1, 1, 1, 32, 1, 1, 0, native_stream, arguments, nullptr);
        }
    };
    measure_in_turn(
        "launches", 201,
        [&](int) {
            ours();
            stream.synchronize();
        },
        [&](int) {
            native();
            wait(native_stream);
        });

    const assay::Graph our_graph = stream.capture(ours);
    call("cuStreamBeginCapture_v2", native_stream, 0);
    native();
    call("cuStreamEndCapture", native_stream, &graph);
    call("cuGraphInstantiateWithFlags", &executable, graph, 0ULL);
    measure_in_turn(
        "graph", 201,
        [&](int) {
            stream.launch(our_graph);
            stream.synchronize();
        },
        [&](int) {
            launch_graph(executable, native_stream);
            wait(native_stream);
        });
}

/// MOV R1, number
assay::sass::Word variant(uint32_t number) {
    return {uint64_t{number} << 32 | 0x17802, 0x000fe20000000f00};
}

void measure_sass_variants() {
    constexpr size_t rows = 1024;
    constexpr int repetitions = 2001;
    const std::shared_ptr<assay::Device> gpu = assay::open_device("cuda");
    const auto probe_of = [&](uint32_t number) {
        return assay::Probe(gpu, assay::Snippet(assay::sass::format_word(variant(number)), {{{"R0"}}, {{"R1"}}}));
    };
    const assay::Rows inputs = probe_of(0).make_inputs(rows);
    assay::Rows outputs = probe_of(0).make_outputs(rows);
    const auto require = [](uint32_t found, uint32_t wanted) {
        if (found != wanted) {
            throw std::runtime_error("a variant gave another's answer");
        }
    };
    measure("sass", repetitions, [&](int number) {
        probe_of(number + 1).run(inputs, outputs);
        require(outputs.get(rows - 1, 0), number + 1);
    });

    // The floor patches the same cubin in place.
    std::string cubin = probe_of(0).machine_code();
    const assay::sass::Word first = variant(0);
    const size_t place = cubin.find(reinterpret_cast<const char*>(&first), 0, sizeof first);
    const assay::Runtime runtime = assay::open_runtime("cuda");
    const assay::HostMemory memory = runtime.allocate_host(rows * sizeof(uint32_t));
    const KernelLauncher launch_kernel("cuLaunchKernel");
    const DriverCall<void*> wait("cuStreamSynchronize");
    const DriverCall<void**, const char*> load("cuModuleLoadData");
    const DriverCall<void**, void*, const char*> find("cuModuleGetFunction");
    const DriverCall<void*> unload("cuModuleUnload");
    measure("sass_floor", repetitions, [&](int number) {
        assay::store(&cubin[place], variant(number + 1));
        void *module = nullptr, *function = nullptr;
        assay::DevicePointer address = memory.pointer();
        void* arguments[] = {&address, &address, &address, &address};
        load(&module, cubin.data());
        find(&function, module, "assay_carrier");
        launch_kernel(function, rows / 128, 1, 1, 128, 1, 1, 0, nullptr, arguments, nullptr);
        wait(nullptr);
        unload(module);
        require(memory.as<uint32_t>()[rows - 1], number + 1);
    });
}

}  // namespace

int main() {
    return exit_code_of([] {
        measure_sass_variants();
        measure_launches();
    });
}
