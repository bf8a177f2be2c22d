#include "backend/host/queues.hpp"

#include <algorithm>
#include <future>
#include <utility>

#include "runtime/library_work.hpp"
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

/// Of a stream.
struct Point {
    Arrival arrival = arrived_now();
    Timeline::Past past;
};

/// The nodes run in the order of their capture, which respects every dependency.
struct HostReplay final : Replay {
    std::vector<GraphNode> nodes;
    std::mutex order_mutex;
    Arrival latest_end = arrived_now();
    Timeline::Past past_of_end;
    std::vector<uint32_t> lines;  // By node. Each goes on in the line of one that it follows, if that has ended there.

    void choose_lines(Timeline& timeline) {
        std::vector<bool> is_continued(nodes.size());
        for (size_t index = lines.size(); index < nodes.size(); ++index) {
            const std::vector<size_t>& after = nodes[index].after;
            const auto free = std::ranges::find_if(after, [&](size_t earlier) { return !is_continued[earlier]; });
            lines.push_back(free == after.end() ? timeline.add_line() : lines[*free]);
            if (free != after.end()) {
                is_continued[*free] = true;
            }
        }
    }

    /// Of one run after `past`, which then has the whole run.
    std::vector<Timeline::Moment> add_run(Timeline& timeline, Timeline::Past& past) {
        choose_lines(timeline);
        past.add(past_of_end);
        std::vector<Timeline::Past> ends(nodes.size(), past);
        std::vector<Timeline::Moment> moments;
        for (size_t index = 0; index < nodes.size(); ++index) {
            for (const size_t earlier : nodes[index].after) {
                ends[index].add(ends[earlier]);
            }
            moments.push_back(timeline.add(lines[index], ends[index], nodes[index].command));
            past.add(ends[index]);
        }
        past_of_end = past;
        return moments;
    }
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
    explicit HostMarker(Queues& queues) : queues_(queues) {}

    bool is_reached() override {
        const Point point = latest();
        const bool is_ready = point.arrival.wait_for(Seconds(0)) == std::future_status::ready;
        if (is_ready) {
            queues_.timeline_.note_host_knows(point.past);
        }
        queues_.throw_any_fault();
        return is_ready;
    }

    void synchronize() override {
        const Point point = latest();
        point.arrival.wait();
        queues_.timeline_.note_host_knows(point.past);
        queues_.throw_any_fault();
    }

    Seconds since(Marker& start) override {
        return latest().arrival.get() - static_cast<HostMarker&>(start).latest().arrival.get();
    }

    Point latest() {
        const std::lock_guard lock(mutex_);
        return latest_;
    }

    void set(Point point) {
        const std::lock_guard lock(mutex_);
        latest_ = std::move(point);
    }

private:
    Queues& queues_;
    std::mutex mutex_;
    Point latest_;
};

class Queues::ImmediateQueue final : public Queue {
public:
    explicit ImmediateQueue(const Executor& execute) : execute_(execute) {}

    void submit(Command&& command) override { execute_(command, Backend::QueueUse::whole_launches, {}); }

    void replay(const std::shared_ptr<Replay>& replay) override {
        for (const GraphNode& node : static_cast<HostReplay&>(*replay).nodes) {
            execute_(node.command, Backend::QueueUse::whole_launches, {});
        }
    }

    void record(Marker& marker) override { static_cast<HostMarker&>(marker).set({}); }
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
        std::unique_lock lock(mutex_);
        Timeline::Moment moment = queues_.timeline_.add(line_, past_, command);
        push([&queues = queues_, own = std::move(command), moment = std::move(moment)] {
            queues.execute_unless_faulted(own, moment);
        });
        lock.unlock();
        if (borrows_memory) {
            synchronize();
        }
    }

    void replay(const std::shared_ptr<Replay>& replay) override {
        const auto graph = std::static_pointer_cast<HostReplay>(replay);
        const std::scoped_lock lock(mutex_, graph->order_mutex);
        push([&queues = queues_, graph, earlier = graph->latest_end,
              moments = graph->add_run(queues_.timeline_, past_)] {
            earlier.wait();
            for (size_t index = 0; index < moments.size(); ++index) {
                queues.execute_unless_faulted(graph->nodes[index].command, moments[index]);
            }
        });
        graph->latest_end = mark();
    }

    void record(Marker& marker) override {
        const std::lock_guard lock(mutex_);
        past_.add(queues_.timeline_.known_to_host());
        static_cast<HostMarker&>(marker).set({mark(), past_});
    }

    void wait(Marker& marker) override {
        const Point point = static_cast<HostMarker&>(marker).latest();
        const std::lock_guard lock(mutex_);
        past_.add(point.past);
        push([arrival = point.arrival] { arrival.wait(); });
    }

    bool is_idle() override {
        const Timeline::Past past = so_far();
        const bool is_idle = thread_->is_idle();
        if (is_idle) {
            queues_.timeline_.note_host_knows(past);
        }
        queues_.throw_any_fault();
        return is_idle;
    }

    void synchronize() override {
        const Timeline::Past past = so_far();
        thread_->drain();
        queues_.timeline_.note_host_knows(past);
        queues_.throw_any_fault();
    }

private:
    void push(std::function<void()> task) {
        queues_.throw_any_fault();
        thread_->push(std::move(task));
    }

    Timeline::Past so_far() {
        const std::lock_guard lock(mutex_);
        return past_;
    }

    Arrival mark() {
        queues_.throw_any_fault();
        if (thread_->is_idle()) {
            return arrived_now();
        }
        const auto arrival = std::make_shared<std::promise<Clock::time_point>>();
        Arrival future = arrival->get_future();
        push([arrival] { arrival->set_value(Clock::now()); });
        return future;
    }

    Queues& queues_;
    std::shared_ptr<TaskThread> thread_;
    uint32_t line_ = queues_.timeline_.add_line();
    std::mutex mutex_;  // Keeps the order of the timeline that of the thread.
    Timeline::Past past_;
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
    const uint32_t last = timeline_.last();
    std::unique_lock lock(mutex_);
    const std::vector<std::shared_ptr<TaskThread>> threads = threads_;
    lock.unlock();
    for (const std::shared_ptr<TaskThread>& thread : threads) {
        thread->drain();
    }
    timeline_.note_host_knows({.all_up_to = last});
    throw_any_fault();
}

void Queues::execute_unless_faulted(const Command& command, const Timeline::Moment& moment) noexcept {
    const auto note = [&](const Error& error) {
        const std::lock_guard lock(mutex_);
        if (!has_fault_) {
            fault_ = with_place(error, command);
            has_fault_ = true;
        }
    };
    try {
        if (!has_fault_) {
            if (std::holds_alternative<HostCall>(command) && LibraryWork::in(command) == nullptr) {
                timeline_.note_host_knows(moment.past);  // It may tell the host's other threads.
            }
            execute_(command, Backend::QueueUse::stream, moment);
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
