#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <variant>
#include <vector>

#include "cuda/state/graph.hpp"
#include "cuda/state/stream.hpp"

namespace assay::libcuda {

/// A CUgraphExec: a clone of a graph, as graphs of the Runtime with the events and allocations between them.
class Executable {
public:
    /// CUgraphExecUpdateResult
    enum class Update { done, other_topology = 2, other_type };

    static constexpr uint64_t frees_on_launch_flag = 1;

    Executable(const Graph& graph, uint64_t flags);

    [[nodiscard]] uint64_t flags() const { return flags_; }

    void launch(const Stream& stream);

    /// Its counterpart of a node of the original graph. `change` may change that.
    [[nodiscard]] const Node& counterpart_of(const Node& original) const { return graph_->counterpart_of(original); }
    void change(const Node& original, const std::function<void(Node&)>& change);

    /// Takes the work of a graph of the same shape. A node that differs goes to `culprit`.
    Update update(const Graph& graph, const Node*& culprit);

private:
    using Step = std::variant<std::shared_ptr<GraphState>, Work>;

    class Lowering;

    static void act(const Work& work, const Stream& stream);

    std::shared_ptr<Graph> graph_;
    uint64_t flags_;
    std::mutex mutex_;
    std::optional<std::vector<Step>> steps_;
};

std::shared_ptr<Executable> executable_at(const Executable* handle);

}  // namespace assay::libcuda
