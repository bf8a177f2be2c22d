#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "cuda/calls/export.hpp"
#include "cuda/state/graph.hpp"
#include "cuda/state/handles.hpp"
#include "support/files.hpp"

namespace assay::libcuda {
namespace {

struct WholeEdge {
    Node* from = nullptr;
    Node* to = nullptr;
    EdgeData data{};
};

/// With no array to fill, the caller gets the count. Otherwise `count` is the room, and what is left of that is
/// cleared.
void hand_out(const std::vector<WholeEdge>& edges, Node** from, Node** to, EdgeData* data, size_t* count) {
    const size_t room = from == nullptr && to == nullptr ? 0 : given(count);
    for (size_t index = 0; index < room; ++index) {
        const WholeEdge edge = index < edges.size() ? edges[index] : WholeEdge();
        if (data == nullptr && edge.data != EdgeData{}) {
            refuse(Code::lossy_query, "an edge has data, and the call has no place for it");
        }
        offer(from == nullptr ? nullptr : from + index, edge.from);
        offer(to == nullptr ? nullptr : to + index, edge.to);
        offer(data == nullptr ? nullptr : data + index, edge.data);
    }
    given(count) = from == nullptr && to == nullptr ? edges.size() : std::min(room, edges.size());
}

void add_edges_into(Node& node, std::vector<WholeEdge>& edges) {
    for (const Node::Edge& edge : node.after) {
        edges.push_back({node.graph->nodes().at(edge.from).get(), &node, edge.data});
    }
}

std::vector<WholeEdge> edges_of(const Graph& graph) {
    std::vector<WholeEdge> edges;
    for (const auto& entry : graph.nodes()) {
        add_edges_into(*entry.second, edges);
    }
    return edges;
}

template <bool only_roots>
void get_nodes(const Graph* graph, Node** nodes, size_t* count) {
    std::vector<WholeEdge> found;
    for (const auto& entry : graph_at(graph)->nodes()) {
        if (!only_roots || entry.second->after.empty()) {
            found.push_back({entry.second.get()});
        }
    }
    hand_out(found, nodes, nullptr, nullptr, count);
}

void get_edges(const Graph* graph, Node** from, Node** to, EdgeData* data, size_t* count) {
    hand_out(edges_of(*graph_at(graph)), from, to, data, count);
}

void get_earlier_nodes(const Node* node, Node** nodes, EdgeData* data, size_t* count) {
    std::vector<WholeEdge> edges;
    add_edges_into(*node_at(node), edges);
    hand_out(edges, nodes, nullptr, data, count);
}

void get_later_nodes(const Node* node, Node** nodes, EdgeData* data, size_t* count) {
    std::vector<WholeEdge> edges = edges_of(*node_at(node)->graph);
    std::erase_if(edges, [node](const WholeEdge& edge) { return edge.from != node; });
    hand_out(edges, nullptr, nodes, data, count);
}

void add_edges(const Graph* graph, const Node* const* from, const Node* const* to, const EdgeData* data, size_t count) {
    for (size_t index = 0; index < count; ++index) {
        graph_at(graph)->add_edge(given(from, count)[index], given(to, count)[index],
                                  data == nullptr ? EdgeData{} : data[index]);
    }
}

void remove_edges(const Graph* graph, const Node* const* from, const Node* const* to, const EdgeData* /*data*/,
                  size_t count) {
    for (size_t index = 0; index < count; ++index) {
        graph_at(graph)->remove_edge(given(from, count)[index], given(to, count)[index]);
    }
}

// The forms from before edges had data.
template <auto get>
void get_plain_neighbours(const Node* node, Node** nodes, size_t* count) {
    get(node, nodes, nullptr, count);
}

template <auto change>
void change_plain_edges(const Graph* graph, const Node* const* from, const Node* const* to, size_t count) {
    change(graph, from, to, nullptr, count);
}

void get_plain_edges(const Graph* graph, Node** from, Node** to, size_t* count) {
    get_edges(graph, from, to, nullptr, count);
}

void create_graph(Graph** graph, unsigned flags) {
    device();
    require_flags(flags, 0);
    given(graph) = Graph::make().get();
}

void draw_graph(const Graph* handle, const char* path) {
    constexpr std::array names = {"KERNEL",     "MEMCPY",       "MEMSET", "HOST", "GRAPH",     "EMPTY",
                                  "EVENT_WAIT", "EVENT_RECORD", "",       "",     "MEM_ALLOC", "MEM_FREE"};
    const std::shared_ptr<Graph> graph = graph_at(handle);
    std::string text = "digraph dot {\n";
    for (const auto& [number, node] : graph->nodes()) {
        const auto* const kernel = std::get_if<KernelWork>(&node->work);
        text += fmt::format("{} [label=\"{} {}\"];\n", number, names[static_cast<size_t>(type_of(node->work))],
                            kernel == nullptr ? "" : kernel->function->signature().name);
    }
    for (const WholeEdge& edge : edges_of(*graph)) {
        text += fmt::format("{} -> {};\n", edge.from->number, edge.to->number);
    }
    write_file(&given(path), text + "}\n");
}

/// CUuserObject. A graph holds a share in it for each reference that it has.
struct UserObject {
    UserObject(void* its_data, void (*its_destructor)(void*), unsigned count)
        : data(its_data), destroy(its_destructor), references(count) {}
    UserObject(const UserObject&) = delete;
    UserObject& operator=(const UserObject&) = delete;
    ~UserObject() {
        device().finish_work();
        destroy(data);
    }

    void* data;
    void (*destroy)(void*);
    std::atomic<unsigned> references;  ///< The program's own.
};

void create_user_object(UserObject** object, void* data, void (*destroy)(void*), unsigned count) {
    device();
    UserObject*& result = given(object);
    result = Handles<UserObject>::add(std::make_shared<UserObject>(data, &given(destroy), count));
}

void release_user_object(const UserObject* handle, unsigned count) {
    const std::shared_ptr<UserObject> object = Handles<UserObject>::find(handle, Code::invalid_value);
    if (count > object->references) {
        bad_input("the program does not have that many references to the object");
    }
    if (object->references.fetch_sub(count) == count) {
        Handles<UserObject>::remove(handle);
    }
}

void give_object_to_graph(const Graph* graph, const UserObject* object, unsigned count, unsigned moves) {
    std::vector<std::shared_ptr<const void>>& kept = graph_at(graph)->kept;
    kept.insert(kept.end(), count, Handles<UserObject>::find(object, Code::invalid_value));
    if (moves != 0) {
        release_user_object(object, count);
    }
}

void take_object_from_graph(const Graph* graph, const void* object, unsigned count) {
    std::erase_if(graph_at(graph)->kept, [&](const std::shared_ptr<const void>& share) {
        const bool goes = share.get() == object && count > 0;
        count -= goes ? 1 : 0;
        return goes;
    });
}

}  // namespace

ASSAY_BOTH(cuGraphCreate, cudaGraphCreate, create_graph);
ASSAY_BOTH(cuGraphDestroy, cudaGraphDestroy,
           [](const Graph* graph) { Handles<Graph>::remove(graph, Code::invalid_value); });
ASSAY_BOTH(cuGraphClone, cudaGraphClone,
           [](Graph** clone, const Graph* graph) { given(clone) = graph_at(graph)->clone().get(); });
ASSAY_BOTH(cuGraphNodeFindInClone, cudaGraphNodeFindInClone, [](Node** found, const Node* node, const Graph* clone) {
    given(found) = &graph_at(clone)->counterpart_of(*node_at(node));
});
ASSAY_BOTH(cuGraphDestroyNode, cudaGraphDestroyNode, [](const Node* node) { node_at(node)->graph->remove(*node); });
ASSAY_BOTH(cuGraphGetNodes, cudaGraphGetNodes, get_nodes<false>);
ASSAY_BOTH(cuGraphGetRootNodes, cudaGraphGetRootNodes, get_nodes<true>);
ASSAY_BOTH(cuGraphDebugDotPrint, cudaGraphDebugDotPrint, draw_graph);

// CUDA 13's runtime gave the plain names to the forms with the data of edges.
#define ASSAY_WITH_EDGES(name, plain, with_data)           \
    ASSAY_BOTH(cu##name, cuda##name##_in_12, plain);       \
    ASSAY_BOTH(cu##name##_v2, cuda##name##_v2, with_data); \
    ASSAY_RUNTIME(cuda##name, with_data)

ASSAY_WITH_EDGES(GraphGetEdges, get_plain_edges, get_edges);
ASSAY_WITH_EDGES(GraphNodeGetDependencies, get_plain_neighbours<get_earlier_nodes>, get_earlier_nodes);
ASSAY_WITH_EDGES(GraphNodeGetDependentNodes, get_plain_neighbours<get_later_nodes>, get_later_nodes);
ASSAY_WITH_EDGES(GraphAddDependencies, change_plain_edges<add_edges>, add_edges);
ASSAY_WITH_EDGES(GraphRemoveDependencies, change_plain_edges<remove_edges>, remove_edges);

ASSAY_BOTH(cuUserObjectCreate, cudaUserObjectCreate, create_user_object);
ASSAY_BOTH(cuUserObjectRetain, cudaUserObjectRetain, [](const UserObject* object, unsigned count) {
    Handles<UserObject>::find(object, Code::invalid_value)->references += count;
});
ASSAY_BOTH(cuUserObjectRelease, cudaUserObjectRelease, release_user_object);
ASSAY_BOTH(cuGraphRetainUserObject, cudaGraphRetainUserObject, give_object_to_graph);
ASSAY_BOTH(cuGraphReleaseUserObject, cudaGraphReleaseUserObject, take_object_from_graph);

}  // namespace assay::libcuda
