#include "backend/host/queues.hpp"

#include <future>
#include <utility>

#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::host {
namespace {

using Clock = std::chrono::steady_clock;

/// The time at which a stream came to some point.
using Arrival = std::shared_future<Clock::time_point>;

Arrival arrived_now() {
    std::promise<Clock::time_point> arrival;
    arrival.set_value(Clock::now());
    return arrival.get_future();
}

/// The nodes run in the order of their capture, which respects every dependency.
struct HostReplay final : Replay {
    std::vector<GraphNode> nodes;
    std::mutex order_mutex;
    Arrival latest_end = arrived_now();
};

}  // namespace

Error with_place(const Error& error, const Command& command) {
    const auto* call = std::get_if<KernelCall>(&command);
    if (call == nullptr) {
        return error;
    }
    const Status status = error.status() == Status::unspecified ? Status::launch_failure : error.status();
    if (std::string_view(error.what()).starts_with("kernel ")) {
        const std::string line =
            error.module_line() == 0 ? "" : fmt::format("line {} of the PTX, ", error.module_line());
        return {error.kind(), line + error.what(), error.module_line(), status};
    }
    const std::string line = error.module_line() == 0 ? "" : fmt::format(", line {}", error.module_line());
    return {error.kind(), fmt::format("kernel {}{}: {}", in_quotes(call->kernel->signature().name), line, error.what()),
            error.module_line(), status};
}

class Queues::HostMarker final : public Marker {
public:
    explicit HostMarker(const Queues& queues) : queues_(queues) {}

    bool is_reached() override {
        const bool is_ready = latest().wait_for(Seconds(0)) == std::future_status::ready;
        queues_.throw_any_fault();
        return is_ready;
    }

    void synchronize() override {
        latest().wait();
        queues_.throw_any_fault();
    }

    Seconds since(Marker& start) override { return latest().get() - static_cast<HostMarker&>(start).latest().get(); }

    Arrival latest() {
        const std::lock_guard lock(mutex_);
        return latest_;
    }

    void set(Arrival arrival) {
        const std::lock_guard lock(mutex_);
        latest_ = std::move(arrival);
    }

private:
    const Queues& queues_;
    std::mutex mutex_;
    Arrival latest_ = arrived_now();
};

class Queues::ImmediateQueue final : public Queue {
public:
    explicit ImmediateQueue(const Executor& execute) : execute_(execute) {}

    void submit(Command&& command) override { execute_(command, Backend::QueueUse::whole_launches); }

    void replay(const std::shared_ptr<Replay>& replay) override {
        for (const GraphNode& node : static_cast<HostReplay&>(*replay).nodes) {
            execute_(node.command, Backend::QueueUse::whole_launches);
        }
    }

    void record(Marker& marker) override { static_cast<HostMarker&>(marker).set(arrived_now()); }
    void wait(Marker& marker) override { marker.synchronize(); }
    bool is_idle() override { return true; }
    void synchronize() override {}

private:
    const Executor& execute_;
};

class Queues::ThreadQueue final : public Queue {
public:
    ThreadQueue(Queues& queues, std::shared_ptr<TaskThread> thread) : queues_(queues), thread_(std::move(thread)) {}

    void submit(Command&& command) override {
        const auto* copy = std::get_if<CopyCall>(&command);
        const bool borrows_memory = copy != nullptr && (copy->to.memory == CopyCall::Memory::ordinary ||
                                                        copy->from.memory == CopyCall::Memory::ordinary);
        push([&queues = queues_, own = std::move(command)] { queues.execute_unless_faulted(own); });
        if (borrows_memory) {
            synchronize();
        }
    }

    void replay(const std::shared_ptr<Replay>& replay) override {
        const auto graph = std::static_pointer_cast<HostReplay>(replay);
        const std::lock_guard lock(graph->order_mutex);
        push([&queues = queues_, graph, earlier = graph->latest_end] {
            earlier.wait();
            for (const GraphNode& node : graph->nodes) {
                queues.execute_unless_faulted(node.command);
            }
        });
        graph->latest_end = mark();
    }

    void record(Marker& marker) override { static_cast<HostMarker&>(marker).set(mark()); }

    void wait(Marker& marker) override {
        push([arrival = static_cast<HostMarker&>(marker).latest()] { arrival.wait(); });
    }

    bool is_idle() override {
        const bool is_idle = thread_->is_idle();
        queues_.throw_any_fault();
        return is_idle;
    }

    void synchronize() override {
        thread_->drain();
        queues_.throw_any_fault();
    }

private:
    void push(std::function<void()> task) {
        queues_.throw_any_fault();
        thread_->push(std::move(task));
    }

    Arrival mark() {
        if (is_idle()) {
            return arrived_now();
        }
        const auto arrival = std::make_shared<std::promise<Clock::time_point>>();
        Arrival future = arrival->get_future();
        push([arrival] { arrival->set_value(Clock::now()); });
        return future;
    }

    Queues& queues_;
    std::shared_ptr<TaskThread> thread_;
};

std::unique_ptr<Queue> Queues::make_queue(Backend::QueueUse use) {
    if (use == Backend::QueueUse::whole_launches) {
        return std::make_unique<ImmediateQueue>(execute_);
    }
    const std::lock_guard lock(mutex_);
    std::erase_if(threads_, [](const auto& thread) { return thread.use_count() == 1 && thread->is_idle(); });
    return std::make_unique<ThreadQueue>(*this, threads_.emplace_back(std::make_shared<TaskThread>()));
}

std::unique_ptr<Marker> Queues::make_marker() {
    return std::make_unique<HostMarker>(*this);
}

std::shared_ptr<Replay> Queues::instantiate(const std::vector<GraphNode>& nodes) {
    const auto replay = std::make_shared<HostReplay>();
    replay->nodes = nodes;
    return replay;
}

void Queues::synchronize() {
    std::unique_lock lock(mutex_);
    const std::vector<std::shared_ptr<TaskThread>> threads = threads_;
    lock.unlock();
    for (const std::shared_ptr<TaskThread>& thread : threads) {
        thread->drain();
    }
    throw_any_fault();
}

void Queues::execute_unless_faulted(const Command& command) noexcept {
    const auto note = [&](const Error& error) {
        const std::lock_guard lock(mutex_);
        if (!has_fault_) {
            fault_ = with_place(error, command);
            has_fault_ = true;
        }
    };
    try {
        if (!has_fault_) {
            execute_(command, Backend::QueueUse::stream);
        }
    } catch (const Error& error) {
        note(error);
    } catch (const std::exception& error) {
        note({ErrorKind::fault, error.what(), 0, Status::launch_failure});
    }
}

void Queues::throw_any_fault() const {
    if (has_fault_) {
        throw Error(*fault_);
    }
}

}  // namespace assay::host
