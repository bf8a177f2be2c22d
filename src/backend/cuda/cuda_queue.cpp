#include "backend/cuda/cuda_queue.hpp"

#include <algorithm>

#include "backend/cuda/cuda_graph.hpp"
#include "backend/cuda/parameters.hpp"

namespace assay::cuda {
namespace {

class CudaMarker final : public Marker {
public:
    CudaMarker(Context context, bool timed) : context_(context) {
        driver_.check(context.enter().cuEventCreate(&event_, timed ? 0 : event_disable_timing), "make an event");
    }
    CudaMarker(const CudaMarker&) = delete;
    CudaMarker& operator=(const CudaMarker&) = delete;
    ~CudaMarker() override { context_.enter().cuEventDestroy_v2(event_); }

    static CUevent_st* event_of(Marker& marker) { return static_cast<CudaMarker&>(marker).event_; }

    bool is_reached() override { return driver_.is_ready(context_.enter().cuEventQuery(event_)); }
    void synchronize() override { driver_.check(context_.enter().cuEventSynchronize(event_), "finish its work"); }

    Seconds since(Marker& start) override {
        float milliseconds = 0;
        driver_.check(context_.enter().cuEventElapsedTime(&milliseconds, event_of(start), event_), "read the time");
        return std::chrono::duration<double, std::milli>(milliseconds);
    }

private:
    Context context_;
    const Driver& driver_ = context_.driver;
    CUevent_st* event_ = nullptr;
};

class CudaQueue final : public Queue {
public:
    explicit CudaQueue(Context context) : context_(context) {
        driver_.check(context.enter().cuStreamCreate(&stream_, stream_non_blocking), "make a stream");
    }
    CudaQueue(const CudaQueue&) = delete;
    CudaQueue& operator=(const CudaQueue&) = delete;
    ~CudaQueue() override { context_.enter().cuStreamDestroy_v2(stream_); }

    void submit(Command&& command) override {
        context_.enter();
        std::visit([this](auto& call) { enqueue(call); }, command);
    }

    void replay(const std::shared_ptr<Replay>& replay) override {
        driver_.check(context_.enter().cuGraphLaunch(static_cast<CudaReplay&>(*replay).handle(), stream_),
                      "launch the graph");
    }

    void record(Marker& marker) override {
        driver_.check(context_.enter().cuEventRecord(CudaMarker::event_of(marker), stream_), "record the event");
    }

    void wait(Marker& marker) override {
        driver_.check(context_.enter().cuStreamWaitEvent(stream_, CudaMarker::event_of(marker), 0),
                      "wait for the event");
    }

    bool is_idle() override { return driver_.is_ready(context_.enter().cuStreamQuery(stream_)); }
    void synchronize() override { driver_.check(context_.enter().cuStreamSynchronize(stream_), "finish its work"); }

private:
    void enqueue(const KernelCall& call) {
        const PackedLaunch packed(call);
        const KernelParameters& launch = packed.parameters();
        if (call.shape.grouping != Grouping{}) {
            return launch_grouped(launch, attributes_for(driver_, call.shape.grouping));
        }
        driver_.check(driver_.cuLaunchKernel(launch.function, launch.grid[0], launch.grid[1], launch.grid[2],
                                             launch.group[0], launch.group[1], launch.group[2], launch.shared_bytes,
                                             stream_, nullptr, launch.extra),
                      "launch the kernel");
    }

    void launch_grouped(const KernelParameters& launch, std::vector<LaunchAttribute> attributes) {
        LaunchConfig config{.shared_bytes = launch.shared_bytes,
                            .stream = stream_,
                            .attributes = attributes.data(),
                            .attribute_count = static_cast<unsigned>(attributes.size())};
        std::ranges::copy(launch.grid, config.grid);
        std::ranges::copy(launch.group, config.group);
        driver_.check(driver_.cuLaunchKernelEx(&config, launch.function, nullptr, launch.extra), "launch the kernel");
    }

    void enqueue(const CopyCall& copy) {
        if (copy.extent.rows == 1) {
            driver_.check(driver_.cuMemcpyAsync(copy.to.address, copy.from.address, copy.extent.row_bytes, stream_),
                          "copy");
        } else {
            const CopyParameters parameters = parameters_of(copy);
            driver_.check(driver_.cuMemcpy3DAsync_v2(&parameters, stream_), "copy");
        }
    }

    void enqueue(const FillCall& fill) {
        const Extent extent = fill.extent;
        driver_.check(extent.rows == 1 ? driver_.cuMemsetD8Async(fill.to, fill.value, extent.row_bytes, stream_)
                                       : driver_.cuMemsetD2D8Async(fill.to, fill.pitch, fill.value, extent.row_bytes,
                                                                   extent.rows, stream_),
                      "fill");
    }

    void enqueue(HostCall& call) {
        const auto call_once = [](void* data) noexcept {
            (*std::unique_ptr<HostCall>(static_cast<HostCall*>(data)))();
        };
        auto* owned = new HostCall(std::move(call));
        if (const Result result = driver_.cuLaunchHostFunc(stream_, call_once, owned); result != 0) {
            delete owned;
            driver_.fail(result, "queue the host function");
        }
    }

    Context context_;
    const Driver& driver_ = context_.driver;
    CUstream_st* stream_ = nullptr;
};

}  // namespace

std::unique_ptr<Queue> make_queue(Context context) {
    return std::make_unique<CudaQueue>(context);
}

std::unique_ptr<Marker> make_marker(Context context, bool timed) {
    return std::make_unique<CudaMarker>(context, timed);
}

}  // namespace assay::cuda
