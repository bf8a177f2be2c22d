#include "backend/vulkan/queues.hpp"

#include <future>
#include <utility>

#include "support/bits.hpp"

namespace assay::vulkan {

struct Queues::Stream {
    std::shared_ptr<Timeline> timeline;
    std::mutex mutex;
    std::exception_ptr failure;  // Of the thread.
    host::TaskThread thread;

    /// Runs the step now if nothing is before it and it need not wait.
    void take(bool may_wait, std::function<void()> step) {
        if (!may_wait && thread.is_idle()) {
            return step();
        }
        thread.push([this, later = std::move(step)] {
            try {
                later();
            } catch (...) {
                const std::lock_guard lock(mutex);
                failure = failure ? failure : std::current_exception();
            }
        });
    }

    bool finish(bool waits) {
        if (waits) {
            thread.drain();
        }
        if (const std::lock_guard lock(mutex); failure) {
            std::rethrow_exception(failure);
        }
        return (waits || thread.is_idle()) && timeline->reach(timeline->latest().value, waits);
    }
};

namespace {

using Point = Timeline::Point;

bool is_ready(const std::shared_future<Point>& point) {
    return point.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

class VulkanMarker final : public Marker {
public:
    struct Record {
        std::shared_future<Point> point;
        std::shared_ptr<const Owned<VkQueryPool>> query;
    };

    VulkanMarker(const Context& context, bool is_timed)
        : context_(context), is_timed_(is_timed && context.timestamp_bits != 0) {}

    Record latest() {
        const std::lock_guard lock(mutex_);
        return record_;
    }

    Record renew(std::shared_future<Point> point) {
        const VkQueryPoolCreateInfo settings{
            .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 1};
        const std::lock_guard lock(mutex_);
        record_ = {std::move(point)};
        if (is_timed_) {
            record_.query = std::make_shared<Owned<VkQueryPool>>(
                context_, context_.api.vkCreateQueryPool, context_.api.vkDestroyQueryPool, settings, "make a query");
        }
        return record_;
    }

    bool is_reached() override { return reach(false); }
    void synchronize() override { reach(true); }

    Seconds since(Marker& start) override {
        const int64_t ticks =
            sign_extend(timestamp() - static_cast<VulkanMarker&>(start).timestamp(), context_.timestamp_bits);
        return std::chrono::duration<double, std::nano>(static_cast<double>(ticks) *
                                                        context_.abilities.limits().timestampPeriod);
    }

private:
    bool reach(bool waits) {
        const std::shared_future<Point> point = latest().point;
        return !point.valid() || ((waits || is_ready(point)) && point.get().timeline->reach(point.get().value, waits));
    }

    uint64_t timestamp() {
        const std::shared_ptr<const Owned<VkQueryPool>> query = latest().query;
        if (!query) {
            unsupported("the device's queue has no timestamps");
        }
        uint64_t ticks = 0;
        check(context_.api.vkGetQueryPoolResults(context_.device, query->get(), 0, 1, sizeof ticks, &ticks,
                                                 sizeof ticks, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
              "read the time");
        return ticks;
    }

    const Context& context_;
    bool is_timed_;
    std::mutex mutex_;
    Record record_;
};

/// Command buffers, with the host functions between them.
struct VulkanReplay final : Replay {
    std::vector<std::variant<std::shared_ptr<Batch>, HostCall>> parts;
};

/// For whole launches it gathers commands until someone waits, so that a launch with its copies is one submission.
class VulkanQueue final : public Queue {
public:
    VulkanQueue(std::shared_ptr<Queues::Stream> stream, bool gathers)
        : stream_(std::move(stream)), timeline_(*stream_->timeline), gathers_(gathers) {}

    void submit(Command&& command) override {
        std::visit([this](auto& call) { this->add(std::move(call)); }, command);
    }

    void replay(const std::shared_ptr<Replay>& replay) override {
        for (const auto& part : static_cast<const VulkanReplay&>(*replay).parts) {
            if (const HostCall* call = std::get_if<HostCall>(&part)) {
                add(*call);
            } else {
                const std::lock_guard lock(mutex_);
                flush();
                stream_->take(false, [&timeline = timeline_, batch = std::get<0>(part)] { timeline.submit(batch); });
            }
        }
    }

    void record(Marker& marker) override {
        const auto promise = std::make_shared<std::promise<Point>>();
        const VulkanMarker::Record record = static_cast<VulkanMarker&>(marker).renew(promise->get_future().share());
        const std::lock_guard lock(mutex_);
        if (record.query) {
            open().add_timestamp(record.query);
        }
        flush();
        stream_->take(false, [&timeline = timeline_, promise] { promise->set_value(timeline.latest()); });
    }

    void wait(Marker& marker) override {
        if (const std::shared_future<Point> point = static_cast<VulkanMarker&>(marker).latest().point; point.valid()) {
            const std::lock_guard lock(mutex_);
            flush();
            stream_->take(!is_ready(point), [&timeline = timeline_, point] { timeline.submit(nullptr, point.get()); });
        }
    }

    bool is_idle() override { return finish(false); }
    void synchronize() override { finish(true); }

private:
    Batch& open() { return *(open_ = open_ ? open_ : timeline_.begin_batch()); }

    void flush() {
        if (open_) {
            open_->end();
            stream_->take(false,
                          [&timeline = timeline_, batch = std::exchange(open_, nullptr)] { timeline.submit(batch); });
        }
    }

    bool finish(bool waits) {
        {
            const std::lock_guard lock(mutex_);
            flush();
        }
        return stream_->finish(waits);
    }

    /// Returns whether so much is staged that it is time to wait.
    template <typename Call>
    bool append(const Call& call) {
        constexpr size_t most_staged_bytes = size_t{32} << 20;
        const std::lock_guard lock(mutex_);
        open().add(call);
        const bool is_full = open_->staged_bytes() >= most_staged_bytes;
        if (!gathers_) {
            flush();
        }
        return is_full;
    }

    void add(const KernelCall& call) { append(call); }
    void add(const FillCall& fill) { append(fill); }

    /// A long row of ordinary memory goes in pieces, so that the staging stays small.
    void add(const CopyCall& copy) {
        constexpr size_t piece_bytes = size_t{8} << 20;
        const bool fetches = copy.to.memory == CopyCall::Memory::ordinary;
        const size_t step = copy.extent.rows == 1 && (fetches || copy.from.memory == CopyCall::Memory::ordinary)
                                ? piece_bytes
                                : copy.extent.row_bytes;
        for (size_t done = 0; done < copy.extent.row_bytes; done += step) {
            CopyCall piece = copy;
            piece.to.address += done;
            piece.from.address += done;
            piece.extent.row_bytes = std::min(step, copy.extent.row_bytes - done);
            if (append(piece) || (fetches && !gathers_) || (step == piece_bytes && done != 0)) {
                finish(true);
            }
        }
    }

    void add(HostCall call) {
        const std::lock_guard lock(mutex_);
        flush();
        stream_->take(true, [&timeline = timeline_, held = std::move(call)] {
            timeline.reach(timeline.latest().value, true);
            held();
        });
    }

    std::shared_ptr<Queues::Stream> stream_;
    Timeline& timeline_;
    bool gathers_;
    std::mutex mutex_;
    std::shared_ptr<Batch> open_;
};

}  // namespace

std::unique_ptr<Queue> Queues::make_queue(Backend::QueueUse use) {
    const auto stream = std::make_shared<Stream>();
    stream->timeline = std::make_shared<Timeline>(context_, memory_);
    const std::lock_guard lock(mutex_);
    std::erase_if(streams_,
                  [](const std::shared_ptr<Stream>& old) { return old.use_count() == 1 && old->finish(false); });
    streams_.push_back(stream);
    return std::make_unique<VulkanQueue>(stream, use == Backend::QueueUse::whole_launches);
}

std::unique_ptr<Marker> Queues::make_marker(bool is_timed) {
    return std::make_unique<VulkanMarker>(context_, is_timed);
}

std::shared_ptr<Replay> Queues::instantiate(const std::vector<GraphNode>& nodes) {
    const auto replay = std::make_shared<VulkanReplay>();
    std::shared_ptr<Batch> open;
    const auto close = [&] {
        if (open) {
            open->end();
            replay->parts.emplace_back(std::exchange(open, nullptr));
        }
    };
    const auto add = [&]<typename Call>(const Call& call) {
        if constexpr (std::is_same_v<Call, HostCall>) {
            close();
            replay->parts.emplace_back(call);
        } else {
            if (!open) {
                open = std::make_shared<Batch>(context_, memory_);
                open->begin(true);
            }
            open->add(call);
        }
    };
    for (const GraphNode& node : nodes) {
        if (const auto* copy = std::get_if<CopyCall>(&node.command);
            copy && copy->from.memory == CopyCall::Memory::ordinary) {
            unsupported("a Vulkan graph cannot read ordinary memory afresh at each launch; copy from pinned memory");
        }
        std::visit(add, node.command);
    }
    close();
    return replay;
}

void Queues::synchronize() {
    std::unique_lock lock(mutex_);
    const std::vector<std::shared_ptr<Stream>> streams = streams_;
    lock.unlock();
    for (const std::shared_ptr<Stream>& stream : streams) {
        stream->finish(true);
    }
}

}  // namespace assay::vulkan
