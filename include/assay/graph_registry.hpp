#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "assay/runtime.hpp"

namespace assay {

/// Graphs by key, such as a layer's type and a token count. Threads may share one.
template <typename Key>
class GraphRegistry {
public:
    explicit GraphRegistry(Runtime runtime) : runtime_(std::move(runtime)) {}

    /// Captures `body` the first time for a key, and returns whether it did. The body puts its work on the stream that
    /// it is given, and must not use this registry. If it throws or adds nothing, the key stays free.
    bool record(const Key& key, const std::function<void(const Stream&)>& body) {
        const std::lock_guard recording(recording_mutex_);
        if (find(key)) {
            return false;
        }
        const Stream stream = runtime_.make_stream({.non_blocking = true});
        const Graph graph = stream.capture([&] { body(stream); });
        if (graph.node_count() == 0) {
            throw Error(ErrorKind::bad_input, "the graph is empty; put the work on the stream that the body is given");
        }
        graph.instantiate();
        const std::lock_guard lock(graphs_mutex_);
        graphs_.emplace(key, graph);
        return true;
    }

    [[nodiscard]] std::optional<Graph> find(const Key& key) const {
        const std::lock_guard lock(graphs_mutex_);
        const auto found = graphs_.find(key);
        return found == graphs_.end() ? std::nullopt : std::optional(found->second);
    }

    /// Launches the key's graph on `stream`, and waits for it. After a time-out the work goes on.
    void launch(const Key& key, const Stream& stream, Seconds timeout = default_timeout) const {
        const std::optional<Graph> graph = find(key);
        if (!graph) {
            throw Error(ErrorKind::bad_input, "no graph has this key; record it first", 0, Status::not_found);
        }
        stream.launch(*graph);
        if (!stream.wait_for(timeout)) {
            throw Error(ErrorKind::fault, "time-out: the graph was still running at its deadline", 0, Status::timeout);
        }
    }

    [[nodiscard]] size_t size() const {
        const std::lock_guard lock(graphs_mutex_);
        return graphs_.size();
    }

private:
    Runtime runtime_;
    std::mutex recording_mutex_;
    mutable std::mutex graphs_mutex_;
    std::map<Key, Graph> graphs_;
};

}  // namespace assay
