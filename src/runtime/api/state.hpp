#pragma once

// What lies behind the public handles. One mutex of the runtime guards the captures and the order between streams;
// no call holds it while it waits for the device.

#include <atomic>
#include <mutex>
#include <set>
#include <unordered_map>

#include "runtime/api/allocations.hpp"
#include "runtime/api/capture.hpp"

namespace assay {

struct EventState {
    std::shared_ptr<RuntimeState> runtime;
    std::unique_ptr<Marker> marker;
    bool is_timed = false;
    bool is_recorded = false;

    /// Set while its latest record is one in a capture, which expires when that ends.
    std::optional<std::weak_ptr<Capture>> capture;
    Frontier frontier;

    /// Throws an Error for an event that only a capture knows.
    void require_real();

    bool is_done();
    void synchronize();

    /// Nothing while either is pending.
    std::optional<Seconds> since(EventState& start);
};

struct GraphState {
    std::shared_ptr<RuntimeState> runtime;
    std::vector<GraphNode> nodes;
    Counters work;

    /// Made on first use.
    const std::shared_ptr<Replay>& replay();

    std::mutex replay_mutex;
    std::shared_ptr<Replay> made;
};

class StreamState {
public:
    enum class Kind { default_stream, blocking, non_blocking };

    /// The default stream is part of its runtime; any other has a share in it.
    StreamState(RuntimeState& runtime, Kind kind);
    StreamState(const StreamState&) = delete;
    StreamState& operator=(const StreamState&) = delete;
    ~StreamState();

    [[nodiscard]] RuntimeState& runtime() const { return runtime_; }

    void submit(Command&& command);
    void replay(GraphState& graph);
    void record(EventState& event);
    void wait(EventState& event);

    /// The queue, for the host to wait on.
    Queue& queue_to_await();

    /// The first work comes after the nodes of `frontier`.
    void begin_capture(const std::shared_ptr<Capture>& capture, Frontier frontier = {});
    std::vector<GraphNode> end_capture();
    [[nodiscard]] Stream::CaptureState capture_state() const;

    /// Calls `visit` under the runtime's mutex if the stream is capturing, and returns whether it is.
    bool if_capturing(const std::function<void(Capture&, Frontier&)>& visit);

    /// Throws an Error, and invalidates the capture, if there is one. The caller holds the runtime's mutex.
    void forbid_capture(Status status, std::string_view reason) const;

private:
    void join(const std::shared_ptr<Capture>& capture);
    void leave_capture();
    void follow(StreamState& other, uint64_t& followed);
    void follow_implicit_order();

    std::shared_ptr<RuntimeState> owner_;
    RuntimeState& runtime_;
    Kind kind_;
    std::unique_ptr<Queue> queue_;

    // The default stream and a blocking one each follow the other's work only when there is new work.
    std::atomic<uint64_t> submissions_ = 0;
    uint64_t followed_of_default_ = 0;
    uint64_t followed_by_default_ = 0;
    std::unique_ptr<Marker> progress_;

    std::shared_ptr<Capture> capture_;
    Frontier frontier_;
    bool began_capture_ = false;
};

class RuntimeState : public std::enable_shared_from_this<RuntimeState> {
public:
    explicit RuntimeState(std::unique_ptr<Backend> opened) : backend(std::move(opened)) {}
    RuntimeState(const RuntimeState&) = delete;
    RuntimeState& operator=(const RuntimeState&) = delete;
    ~RuntimeState() { finish_work(); }

    /// Waits for the device; a fault is left for another call to report.
    void finish_work() const noexcept;

    /// Lists the memory until its last handle goes, then waits for the device and calls `release`.
    DeviceMemory adopt(Allocations::Entry entry, std::function<void()> release);
    HostMemory adopt_host(Allocations::Entry entry, std::function<void()> release);

    /// Throws an Error for a handle of another runtime.
    void require_own(const RuntimeState& other, std::string_view handle) const;

    void count_host_wait();

    /// `bytes` is above 0.
    DeviceMemory allocate(size_t bytes);
    HostMemory allocate_host(size_t bytes);
    HostMemory pin(std::span<std::byte> bytes);

    std::shared_ptr<EventState> make_event(bool is_timed);
    void synchronize();

    const std::unique_ptr<Backend> backend;
    Allocations allocations;

    std::mutex mutex;
    Counters counters;
    std::set<StreamState*> blocking_streams;
    std::set<StreamState*> capturing_streams;
    StreamState default_stream{*this, StreamState::Kind::default_stream};

    std::mutex modules_mutex;
    std::unordered_map<std::string, std::shared_ptr<LoadedModule>> modules;
};

/// Adds one to the counter of the command's kind.
void count(const Command& command, Counters& counters);

}  // namespace assay
