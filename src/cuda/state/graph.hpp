#pragma once

#include <array>
#include <map>
#include <memory>
#include <vector>

#include "cuda/state/work.hpp"

namespace assay::libcuda {

/// CUgraphEdgeData. Each kind of edge is kept as a plain one, which only starts the later node later.
using EdgeData = std::array<uint8_t, 8>;

struct Node {
    struct Edge {
        size_t from = 0;
        EdgeData data{};
    };

    Graph* graph = nullptr;
    size_t number = 0;  ///< Numbers rise, and a clone's nodes keep them.
    Work work;
    std::vector<Edge> after;
    bool is_enabled = true;
    std::vector<void*> argument_pointers;  ///< For the caller to read.
};

/// As in CUDA, one thread at a time may use one.
class Graph {
public:
    Graph();
    Graph(const Graph&) = delete;
    Graph& operator=(const Graph&) = delete;
    ~Graph();

    /// It is a handle, as are its children and nodes. The caller drops that of the graph itself.
    static std::shared_ptr<Graph> make();
    [[nodiscard]] std::shared_ptr<Graph> clone() const;

    /// A child is cloned.
    Node& add(Work work, const Frontier& after = {});
    static void set_work(Node& node, Work work);
    void remove(const Node& node);

    /// Throws an Error for a node of another graph, and so for the next two.
    Node& own(const Node* handle) const;
    void add_edge(const Node* from, const Node* to, EdgeData data) const;
    void remove_edge(const Node* from, const Node* to) const;

    /// The numbers of its nodes with these handles, rising.
    [[nodiscard]] Frontier numbers_of(const Node* const* handles, size_t count) const;

    /// The node that stands for one of the graph that this was cloned from.
    [[nodiscard]] Node& counterpart_of(const Node& original) const;

    /// Each comes after all that it depends on. Throws an Error for a cycle.
    [[nodiscard]] std::vector<Node*> in_order() const;

    [[nodiscard]] const std::map<size_t, std::shared_ptr<Node>>& nodes() const { return nodes_; }

    /// Memory and the program's own objects, which live as long as it or a clone does.
    std::vector<std::shared_ptr<const void>> kept;

private:
    static void drop_child(const Node& node);

    uint64_t id_;
    uint64_t original_id_ = 0;
    size_t next_number_ = 0;
    std::map<size_t, std::shared_ptr<Node>> nodes_;
};

std::shared_ptr<Graph> graph_at(const Graph* handle);
std::shared_ptr<Node> node_at(const Node* handle);

}  // namespace assay::libcuda
