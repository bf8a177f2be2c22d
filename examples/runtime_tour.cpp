// Streams, events, graphs and mapped memory, with the same results on every device:
//     runtime_tour [DEVICE [MODULE]]
// A device that takes no PTX needs a MODULE with the kernel `affine`.
// It exits with 1 if a result is wrong, and 4 if the device is absent.

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <numeric>

#include "assay/graph_registry.hpp"

namespace {

constexpr uint32_t count = 65536;
constexpr size_t bytes = count * sizeof(float);
constexpr assay::LaunchShape shape{.grid = {count / 256}, .group = {256}};

/// y = *factor * x + offset
constexpr const char* source = R"(
    .version 8.0
    .target sm_75
    .address_size 64
    .visible .entry affine(.param .u64 y, .param .u64 x, .param .u64 factor, .param .f32 offset) {
        .reg .b64 to, from, at;
        .reg .b32 index, size, thread;
        .reg .f32 value, scale, shift;
        ld.param.u64 to, [y];
        ld.param.u64 from, [x];
        ld.param.u64 at, [factor];
        ld.param.f32 shift, [offset];
        mov.u32 index, %ctaid.x;
        mov.u32 size, %ntid.x;
        mov.u32 thread, %tid.x;
        mad.lo.u32 index, index, size, thread;
        mad.wide.u32 to, index, 4, to;
        mad.wide.u32 from, index, 4, from;
        ld.global.f32 scale, [at];
        ld.global.f32 value, [from];
        fma.rn.f32 value, scale, value, shift;
        st.global.f32 [to], value;
    })";

std::string contents_of(const char* path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator(file), {}};
}

class Tour {
public:
    Tour(const char* device, const assay::Module& module)
        : runtime_(assay::open_runtime(device)), affine_(runtime_.kernel(module, "affine")) {
        std::printf("on %s\n", runtime_.info().name.c_str());
    }

    /// Returns whether every result was right.
    bool run() {
        cross_streams();
        replay_with_live_memory();
        record_once();
        write_mapped_memory();
        time_long_graph();
        return all_right_;
    }

private:
    void report(const char* step, bool is_right) {
        std::printf("%s: %s\n", step, is_right ? "ok" : "WRONG");
        all_right_ &= is_right;
    }

    [[nodiscard]] bool host_has(float factor, float offset) const {
        float x = 0;
        return std::ranges::all_of(host_.as<float>(), [&](float y) { return y == factor * x++ + offset; });
    }

    void set_factor(float factor) const { runtime_.copy(factor_, &factor, sizeof factor); }

    void cross_streams() {
        std::iota(host_.as<float>().begin(), host_.as<float>().end(), 0.0F);
        set_factor(3);
        const assay::Stream uploader = runtime_.make_stream();
        const assay::Event uploaded = runtime_.make_event();
        uploader.copy(x_, host_, bytes);
        uploader.record(uploaded);
        stream_.wait(uploaded);
        stream_.launch(affine_, shape, y_, x_, factor_, 1.0F);
        stream_.copy(host_, y_, bytes);
        stream_.synchronize();
        report("y = 3x + 1 across two streams", host_has(3, 1));
    }

    void replay_with_live_memory() {
        float offset = 2;
        const assay::Graph graph = stream_.capture([&] {
            stream_.fill(y_, 0, bytes);
            stream_.launch(affine_, shape, y_, x_, factor_, offset);
            stream_.copy(host_, y_, bytes);
        });
        offset = -1;  // The graph keeps the 2.
        bool is_right = graph.node_count() == 3;
        for (const float factor : {1.0F, 2.0F, 3.0F, 4.0F, 5.0F}) {
            set_factor(factor);
            stream_.launch(graph);
            is_right &= stream_.wait_for(assay::Seconds(10)) && host_has(factor, 2);
        }
        report("five replays of three nodes", is_right);
    }

    void record_once() {
        assay::GraphRegistry<std::pair<std::string, uint32_t>> graphs(runtime_);
        int captures = 0;
        set_factor(7);
        for (int round = 0; round < 4; ++round) {
            graphs.record({"affine", count}, [&](const assay::Stream& stream) {
                ++captures;
                stream.launch(affine_, shape, y_, x_, factor_, 0.5F);
                stream.copy(host_, y_, bytes);
            });
            graphs.launch({"affine", count}, stream_);
        }
        report("one capture for four records", captures == 1 && host_has(7, 0.5F));
    }

    void write_mapped_memory() {
        set_factor(-2);
        stream_.launch(affine_, shape, host_, x_, factor_, 9.0F);
        stream_.synchronize();
        report("a kernel writes mapped memory", host_has(-2, 9));
    }

    void time_long_graph() {
        constexpr int launches = 1000;
        const assay::Graph graph = stream_.capture([&] {
            for (int launch = 0; launch < launches; ++launch) {
                stream_.launch(affine_, {.group = {256}}, y_, y_, factor_, 1.0F);
            }
        });
        set_factor(1);
        runtime_.fill(y_, 0, bytes);
        const assay::Event start = runtime_.make_event();
        const assay::Event stop = runtime_.make_event();
        stream_.launch(graph);
        stream_.record(start);
        stream_.launch(graph);
        stream_.record(stop);
        stop.synchronize();
        float sum = 0;
        runtime_.copy(&sum, y_, sizeof sum);
        report("two replays of 1,000 launches", sum == 2 * launches);
        std::printf("the second took %.3f ms\n", stop.since(start).value_or(assay::Seconds(0)).count() * 1e3);
    }

    const assay::Runtime runtime_;
    const assay::Kernel affine_;
    const assay::Stream stream_ = runtime_.make_stream();
    const assay::HostMemory host_ = runtime_.allocate_host(bytes);
    const assay::DeviceMemory x_ = runtime_.allocate(bytes);
    const assay::DeviceMemory y_ = runtime_.allocate(bytes);
    const assay::DeviceMemory factor_ = runtime_.allocate(sizeof(float));
    bool all_right_ = true;
};

}  // namespace

int main(int argc, char** argv) {
    try {
        const assay::Module module(argc > 2 ? contents_of(argv[2]) : source);
        return Tour(argc > 1 ? argv[1] : "", module).run() ? 0 : 1;
    } catch (const assay::Error& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return static_cast<int>(error.kind());
    }
}
