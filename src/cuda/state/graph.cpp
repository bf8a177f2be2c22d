#include "cuda/state/graph.hpp"

#include <algorithm>
#include <set>
#include <variant>

#include "cuda/state/handles.hpp"

namespace assay::libcuda {

Graph::Graph() : id_(new_id()) {}

Graph::~Graph() {
    for (const auto& entry : nodes_) {
        drop_child(*entry.second);
        Handles<Node>::forget(entry.second.get());
    }
}

void Graph::drop_child(const Node& node) {
    if (const auto* child = std::get_if<ChildWork>(&node.work)) {
        Handles<Graph>::forget(child->graph.get());
    }
}

std::shared_ptr<Graph> Graph::make() {
    const auto graph = std::make_shared<Graph>();
    Handles<Graph>::add(graph);
    return graph;
}

std::shared_ptr<Graph> Graph::clone() const {
    const std::shared_ptr<Graph> copy = make();
    for (const auto& [number, node] : nodes_) {
        copy->next_number_ = number;
        copy->add(node->work).after = node->after;
    }
    copy->original_id_ = id_;
    copy->next_number_ = next_number_;
    copy->kept = kept;
    return copy;
}

Node& Graph::add(Work work, const Frontier& after) {
    const auto node = std::make_shared<Node>(Node{this, next_number_++, NoWork{}});
    for (const size_t earlier : after) {
        node->after.push_back({earlier});
    }
    set_work(*node, std::move(work));
    nodes_[node->number] = node;
    return *Handles<Node>::add(node);
}

void Graph::set_work(Node& node, Work work) {
    if (auto* child = std::get_if<ChildWork>(&work)) {
        child->graph = child->graph->clone();
    }
    drop_child(node);
    node.work = std::move(work);
}

void Graph::remove(const Node& node) {
    for (const auto& entry : nodes_) {
        std::erase_if(entry.second->after, [&](const Node::Edge& edge) { return edge.from == node.number; });
    }
    drop_child(node);
    Handles<Node>::remove(&node);
    nodes_.erase(size_t{node.number});
}

Node& Graph::own(const Node* handle) const {
    Node& node = *node_at(handle);
    if (node.graph != this) {
        bad_input("the node is in another graph");
    }
    return node;
}

void Graph::add_edge(const Node* from, const Node* to, EdgeData data) const {
    std::vector<Node::Edge>& edges = own(to).after;
    const size_t number = own(from).number;
    if (from == to || std::ranges::count(edges, number, &Node::Edge::from) != 0) {
        bad_input("the graph has that edge already, or it is from a node to itself");
    }
    edges.push_back({number, data});
}

void Graph::remove_edge(const Node* from, const Node* to) const {
    const size_t number = own(from).number;
    if (std::erase_if(own(to).after, [number](const Node::Edge& edge) { return edge.from == number; }) == 0) {
        bad_input("the graph has no such edge");
    }
}

Frontier Graph::numbers_of(const Node* const* handles, size_t count) const {
    std::set<size_t> numbers;
    for (const Node* handle : given(handles, count)) {
        if (!numbers.insert(own(handle).number).second) {
            bad_input("a node is named twice");
        }
    }
    return {numbers.begin(), numbers.end()};
}

Node& Graph::counterpart_of(const Node& original) const {
    const auto found = nodes_.find(original.number);
    if (original.graph->id_ != original_id_ || found == nodes_.end()) {
        bad_input("the node is not among those that this graph was made from");
    }
    return *found->second;
}

std::vector<Node*> Graph::in_order() const {
    std::map<size_t, size_t> awaited;
    std::multimap<size_t, size_t> dependents;
    std::set<size_t> ready;
    for (const auto& [number, node] : nodes_) {
        awaited[number] = node->after.size();
        for (const Node::Edge& edge : node->after) {
            dependents.emplace(edge.from, number);
        }
        if (node->after.empty()) {
            ready.insert(number);
        }
    }
    std::vector<Node*> order;
    while (!ready.empty()) {
        const size_t number = ready.extract(ready.begin()).value();
        order.push_back(nodes_.at(number).get());
        for (auto [edge, end] = dependents.equal_range(number); edge != end; ++edge) {
            if (--awaited[edge->second] == 0) {
                ready.insert(edge->second);
            }
        }
    }
    if (order.size() != nodes_.size()) {
        bad_input("the graph has a cycle");
    }
    return order;
}

std::shared_ptr<Graph> graph_at(const Graph* handle) {
    return Handles<Graph>::find(handle, Code::invalid_value);
}

std::shared_ptr<Node> node_at(const Node* handle) {
    return Handles<Node>::find(handle, Code::invalid_value);
}

}  // namespace assay::libcuda
