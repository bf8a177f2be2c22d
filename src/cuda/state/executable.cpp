#include "cuda/state/executable.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "cuda/state/handles.hpp"

namespace assay::libcuda {

/// A node of the Runtime is named by its place among all those made so far, in whichever of the graphs.
class Executable::Lowering {
public:
    static std::vector<Step> steps_of(const Graph& graph) {
        Lowering lowering;
        lowering.add(graph, {});
        lowering.close_graph();
        return std::move(lowering.steps_);
    }

private:
    /// These return the nodes that later work must come after.
    Frontier add(const Graph& graph, const Frontier& before) {
        std::map<size_t, Frontier> ends;
        std::set<size_t> leaves;
        for (const Node* node : graph.in_order()) {
            Frontier after = node->after.empty() ? before : Frontier();
            for (const Node::Edge& edge : node->after) {
                Capture::join(after, ends.at(edge.from));
                leaves.erase(edge.from);
            }
            ends[node->number] = node->is_enabled ? add(node->work, after) : after;
            leaves.insert(node->number);
        }
        Frontier end = leaves.empty() ? before : Frontier();
        for (const size_t leaf : leaves) {
            Capture::join(end, ends.at(leaf));
        }
        return end;
    }

    Frontier add(const Work& work, Frontier after) {
        if (const auto* child = std::get_if<ChildWork>(&work)) {
            return add(*child->graph, after);
        }
        if (type_of(work) >= NodeType::wait) {
            close_graph();
            steps_.emplace_back(work);
        }
        for (Command& command : commands_of(work)) {
            GraphNode& node = nodes_.emplace_back(GraphNode{std::move(command)});
            for (const size_t earlier : after) {
                if (earlier >= first_) {  // The stream puts the graphs in order.
                    node.after.push_back(earlier - first_);
                }
            }
            after = {first_ + nodes_.size() - 1};
        }
        return after;
    }

    void close_graph() {
        if (!nodes_.empty()) {
            const auto graph = std::make_shared<GraphState>();
            first_ += nodes_.size();
            graph->runtime = device().shared_from_this();
            graph->nodes = std::exchange(nodes_, {});
            graph->replay();
            steps_.emplace_back(graph);
        }
    }

    std::vector<Step> steps_;
    std::vector<GraphNode> nodes_;
    size_t first_ = 0;
};

Executable::Executable(const Graph& graph, uint64_t flags) : graph_(graph.clone()), flags_(flags) {
    Handles<Graph>::remove(graph_.get());
    steps_ = Lowering::steps_of(*graph_);
}

void Executable::launch(const Stream& stream) {
    const std::lock_guard lock(mutex_);
    stream.state->if_capturing([](Capture& capture, Frontier&) {
        capture.invalidate(Status::capture_unsupported, "a graph cannot be launched into a capture; add it as a child");
    });
    if (!steps_) {
        steps_ = Lowering::steps_of(*graph_);
    }
    for (const Step& step : *steps_) {
        const auto* allocation = std::get_if<AllocationWork>(std::get_if<Work>(&step));
        if (allocation != nullptr && (flags_ & frees_on_launch_flag) == 0 &&
            allocation_at(allocation->allocation->address)) {
            bad_input("what the graph allocated in its last launch has not been freed");
        }
    }
    for (const Step& step : *steps_) {
        if (const auto* graph = std::get_if<std::shared_ptr<GraphState>>(&step)) {
            for (const GraphNode& node : (*graph)->nodes) {
                advance_clock(duration_of(node.command));
            }
            stream.state->replay(**graph);
        } else {
            act(std::get<Work>(step), stream);
        }
    }
}

void Executable::act(const Work& work, const Stream& stream) {
    if (const auto* wait = std::get_if<WaitWork>(&work)) {
        stream.state->wait(*wait->event->state);
    } else if (const auto* record = std::get_if<RecordWork>(&work)) {
        record->event->record_on(stream);
    } else if (const auto* allocation = std::get_if<AllocationWork>(&work)) {
        list(allocation->allocation);
    } else {
        unlist(std::get<FreeWork>(work).address, {Allocation::Kind::device});
    }
}

void Executable::change(const Node& original, const std::function<void(Node&)>& change) {
    const std::lock_guard lock(mutex_);
    change(graph_->counterpart_of(original));
    steps_.reset();
}

// CUDA pairs the nodes of the two graphs by the order in which they were made.
Executable::Update Executable::update(const Graph& graph, const Node*& culprit) {
    const std::lock_guard lock(mutex_);
    if (graph.nodes().size() != graph_->nodes().size()) {
        return Update::other_topology;
    }
    std::map<size_t, Node*> paired;
    auto own = graph_->nodes().begin();
    for (const auto& entry : graph.nodes()) {
        paired[entry.first] = (own++)->second.get();
    }
    for (const auto& [number, node] : graph.nodes()) {
        const auto paired_start = [&](const Node::Edge& edge) { return paired.at(edge.from)->number; };
        culprit = node.get();
        if (!std::ranges::equal(node->after, paired.at(number)->after, {}, paired_start, &Node::Edge::from)) {
            return Update::other_topology;
        }
        if (type_of(node->work) != type_of(paired.at(number)->work)) {
            return Update::other_type;
        }
    }
    culprit = nullptr;
    for (const auto& [number, node] : graph.nodes()) {
        Graph::set_work(*paired.at(number), node->work);
    }
    graph_->kept = graph.kept;
    steps_.reset();
    return Update::done;
}

std::shared_ptr<Executable> executable_at(const Executable* handle) {
    return Handles<Executable>::find(handle, Code::invalid_value);
}

}  // namespace assay::libcuda
