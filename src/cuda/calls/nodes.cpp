#include <array>
#include <map>
#include <memory>
#include <variant>
#include <vector>

#include "cuda/calls/copy_forms.hpp"
#include "cuda/calls/export.hpp"
#include "cuda/state/executable.hpp"
#include "cuda/state/handles.hpp"

namespace assay::libcuda {
namespace {

/// CUDA_KERNEL_NODE_PARAMS_v1 and cudaKernelNodeParams.
struct KernelParameters {
    const void* function = nullptr;
    Dim3 grid;
    Dim3 group;
    uint32_t shared_bytes = 0;
    void** arguments = nullptr;
    void** extra = nullptr;
};

/// The driver's later versions.
struct KernelOrFunction {
    KernelParameters common;
    const void* kernel = nullptr;
    Context* context = nullptr;
};

/// CUDA_MEM_ALLOC_NODE_PARAMS
struct AllocationParameters {
    MemoryProperties properties;
    std::array<std::byte, 72> rest_of_pool{};
    const Access* accesses = nullptr;
    size_t access_count = 0;
    size_t bytes = 0;
    uint64_t address = 0;
};

KernelWork kernel_of_node(const KernelParameters* node) {
    return kernel_work(given(node).function, {node->grid, node->group, node->shared_bytes}, node->arguments,
                       node->extra);
}

KernelWork kernel_or_function_of_node(const KernelOrFunction* node) {
    KernelParameters common = given(node).common;
    common.function = common.function == nullptr ? node->kernel : common.function;
    return kernel_of_node(&common);
}

template <typename Plain>
Plain as_given(const Plain* parameters) {
    return given(parameters);
}

template <typename OfEvent>
OfEvent with_event(const Event* event) {
    return {event_at(event)};
}

ChildWork child_of(const Graph* graph) {
    return {graph_at(graph)};
}

NoWork nothing() {
    return {};
}

AllocationWork allocation_of_node(AllocationParameters* node) {
    context();
    if (given(node).properties.place.type != Location::on_device || node->bytes == 0) {
        bad_input("a graph allocates some bytes, on the device");
    }
    const AllocationWork work{allocate(Allocation::Kind::device, node->bytes)};
    node->address = work.allocation->address;
    return work;
}

FreeWork free_of(uint64_t address) {
    if (!device().allocations.at_device(address)) {
        bad_input("address {:#x} is in no allocation", address);
    }
    return {address};
}

/// CUgraphNodeParams and cudaGraphNodeParams.
struct AnyNode {
    NodeType type = NodeType::empty;
    std::array<int, 3> reserved{};
    alignas(uint64_t) std::array<std::byte, 232> parameters{};

    template <typename Parameters>
    Parameters* as(size_t offset = 0) {
        return reinterpret_cast<Parameters*>(&parameters[offset]);
    }
};

Work work_of_any(AnyNode* node) {
    constexpr size_t offset_of_copy = 16;
    const bool is_of_driver = caller().library == Library::driver;
    switch (given(node).type) {
        case NodeType::kernel:
            return is_of_driver ? kernel_or_function_of_node(node->as<KernelOrFunction>())
                                : kernel_of_node(node->as<KernelParameters>());
        case NodeType::copy:
            return is_of_driver ? *node->as<Copy>(offset_of_copy) : copy_of_box(node->as<BoxCopy>(offset_of_copy));
        case NodeType::fill: return *node->as<Fill>();
        case NodeType::host: return *node->as<HostWork>();
        case NodeType::child: return child_of(*node->as<const Graph*>());
        case NodeType::empty: return nothing();
        case NodeType::wait: return with_event<WaitWork>(*node->as<const Event*>());
        case NodeType::record: return with_event<RecordWork>(*node->as<const Event*>());
        case NodeType::allocation: return allocation_of_node(node->as<AllocationParameters>());
        case NodeType::free: return free_of(*node->as<uint64_t>());
    }
    unsupported("assay lacks type {} of CUgraphNodeType", static_cast<int>(node->type));
}

void add_node(Node** node, const Graph* handle, const Node* const* after, size_t count, Work work) {
    const std::shared_ptr<Graph> graph = graph_at(handle);
    Node*& result = given(node);
    commands_of(work);
    result = &graph->add(std::move(work), graph->numbers_of(after, count));
}

/// A kernel keeps its attributes.
void replace_work(Node& node, Work work) {
    if (work.index() != node.work.index() || type_of(work) >= NodeType::allocation) {
        bad_input("the node is of another type, or of one that cannot be changed");
    }
    if (auto* kernel = std::get_if<KernelWork>(&work)) {
        const auto& before = std::get<KernelWork>(node.work);
        kernel->attributes = before.attributes;
        kernel->call.shape.grouping = before.call.shape.grouping;
        kernel->call = kernel->function->call(kernel->call.shape, kernel->call.arguments);
    }
    commands_of(work);
    Graph::set_work(node, std::move(work));
}

/// The three calls that each way of stating a node has.
template <auto make>
struct NodeCalls;

template <typename Made, typename... Arguments, Made (*make)(Arguments...)>
struct NodeCalls<make> {
    static void add(Node** node, const Graph* graph, const Node* const* after, size_t count, Arguments... arguments) {
        add_node(node, graph, after, count, make(arguments...));
    }

    static void set(const Node* node, Arguments... arguments) { replace_work(*node_at(node), make(arguments...)); }

    static void set_in(const Executable* executable, const Node* node, Arguments... arguments) {
        executable_at(executable)->change(*node_at(node), [&](Node& own) { replace_work(own, make(arguments...)); });
    }
};

void add_any_node(Node** node, const Graph* graph, const Node* const* after, const EdgeData* data, size_t count,
                  AnyNode* parameters) {
    const std::span handles = given(after, count);
    const std::vector<const Node*> earlier(handles.begin(), handles.end());  // `node` may point at one of them.
    add_node(node, graph, after, count, work_of_any(parameters));
    (*node)->after.clear();
    for (size_t index = 0; index < count; ++index) {
        graph_at(graph)->add_edge(earlier[index], *node, data == nullptr ? EdgeData{} : data[index]);
    }
}

template <typename Kind>
Kind& work_at(const Node* node) {
    auto* const work = std::get_if<Kind>(&node_at(node)->work);
    if (work == nullptr) {
        bad_input("the node is of another type");
    }
    return *work;
}

template <typename Plain>
void get_as_given(const Node* node, Plain* parameters) {
    given(parameters) = work_at<Plain>(node);
}

template <typename OfEvent>
void get_event_of(const Node* node, Event** event) {
    given(event) = work_at<OfEvent>(node).event.get();
}

void get_kernel_of(const Node* node, KernelParameters* parameters) {
    auto& work = work_at<KernelWork>(node);
    std::vector<void*>& pointers = node_at(node)->argument_pointers;
    pointers.clear();
    for (const Parameter& parameter : work.function->signature().parameters) {
        pointers.push_back(&work.call.arguments[parameter.offset]);
    }
    const LaunchShape& shape = work.call.shape;
    given(parameters) = {caller().library == Library::driver ? work.function.get() : work.handle, shape.grid,
                         shape.group, shape.shared_bytes, pointers.data()};
}

void get_kernel_or_function_of(const Node* node, KernelOrFunction* parameters) {
    get_kernel_of(node, &given(parameters).common);
    parameters->kernel = nullptr;
    parameters->context = nullptr;
}

void get_allocation_of(const Node* node, AllocationParameters* parameters) {
    const Allocation& allocation = *work_at<AllocationWork>(node).allocation;
    given(parameters) = {.properties = {MemoryProperties::pinned, 0, {Location::on_device}},
                         .bytes = allocation.bytes,
                         .address = allocation.address};
}

void set_kernel_attribute(const Node* node, int id, const AttributeValue* value) {
    auto& work = work_at<KernelWork>(node);
    LaunchShape shape = work.call.shape;
    set_attribute(shape, id, given(value));
    work.call = work.function->call(shape, work.call.arguments);
    work.attributes[id] = *value;
}

void copy_kernel_attributes(const Node* to, const Node* from) {
    for (const auto& [id, value] : std::map(work_at<KernelWork>(from).attributes)) {
        set_kernel_attribute(to, id, &value);
    }
}

}  // namespace

#define ASSAY_NODE(library, adds, sets, sets_in_executable, make) \
    ASSAY_CALL(library, adds, NodeCalls<make>::add);              \
    ASSAY_CALL(library, sets, NodeCalls<make>::set);              \
    ASSAY_CALL(library, sets_in_executable, NodeCalls<make>::set_in)

/// For the names that follow the usual pattern.
#define ASSAY_USUAL_NODE(library, prefix, kind, ending, make)                                             \
    ASSAY_NODE(library, prefix##GraphAdd##kind##Node##ending, prefix##Graph##kind##NodeSetParams##ending, \
               prefix##GraphExec##kind##NodeSetParams##ending, make)

ASSAY_USUAL_NODE(driver, cu, Kernel, , kernel_of_node);
ASSAY_USUAL_NODE(driver, cu, Kernel, _v2, kernel_or_function_of_node);
ASSAY_USUAL_NODE(driver, cu, Memcpy, , copy_as_given);
ASSAY_USUAL_NODE(driver, cu, Memset, , as_given<Fill>);
ASSAY_USUAL_NODE(driver, cu, Host, , as_given<HostWork>);
ASSAY_USUAL_NODE(runtime, cuda, Kernel, , kernel_of_node);
ASSAY_USUAL_NODE(runtime, cuda, Memcpy, , copy_of_box);
ASSAY_USUAL_NODE(runtime, cuda, Memcpy, 1D, copy_of_bytes);
ASSAY_USUAL_NODE(runtime, cuda, Memcpy, ToSymbol, copy_to_symbol);
ASSAY_USUAL_NODE(runtime, cuda, Memcpy, FromSymbol, copy_from_symbol);
ASSAY_USUAL_NODE(runtime, cuda, Memset, , as_given<Fill>);
ASSAY_USUAL_NODE(runtime, cuda, Host, , as_given<HostWork>);
ASSAY_NODE(driver, cuGraphAddEventRecordNode, cuGraphEventRecordNodeSetEvent, cuGraphExecEventRecordNodeSetEvent,
           with_event<RecordWork>);
ASSAY_NODE(driver, cuGraphAddEventWaitNode, cuGraphEventWaitNodeSetEvent, cuGraphExecEventWaitNodeSetEvent,
           with_event<WaitWork>);
ASSAY_NODE(driver, cuGraphAddNode, cuGraphNodeSetParams, cuGraphExecNodeSetParams, work_of_any);
ASSAY_NODE(runtime, cudaGraphAddEventRecordNode, cudaGraphEventRecordNodeSetEvent, cudaGraphExecEventRecordNodeSetEvent,
           with_event<RecordWork>);
ASSAY_NODE(runtime, cudaGraphAddEventWaitNode, cudaGraphEventWaitNodeSetEvent, cudaGraphExecEventWaitNodeSetEvent,
           with_event<WaitWork>);
ASSAY_NODE(runtime, cudaGraphAddNode_in_12, cudaGraphNodeSetParams, cudaGraphExecNodeSetParams, work_of_any);
ASSAY_BOTH(cuGraphAddNode_v2, cudaGraphAddNode_v2, add_any_node);
ASSAY_RUNTIME(cudaGraphAddNode, add_any_node);
ASSAY_BOTH(cuGraphAddEmptyNode, cudaGraphAddEmptyNode, NodeCalls<nothing>::add);
ASSAY_BOTH(cuGraphAddChildGraphNode, cudaGraphAddChildGraphNode, NodeCalls<child_of>::add);
ASSAY_BOTH(cuGraphExecChildGraphNodeSetParams, cudaGraphExecChildGraphNodeSetParams, NodeCalls<child_of>::set_in);
ASSAY_BOTH(cuGraphAddMemAllocNode, cudaGraphAddMemAllocNode, NodeCalls<allocation_of_node>::add);
ASSAY_BOTH(cuGraphAddMemFreeNode, cudaGraphAddMemFreeNode, NodeCalls<free_of>::add);

ASSAY_BOTH(cuGraphNodeGetType, cudaGraphNodeGetType,
           [](const Node* node, NodeType* type) { given(type) = type_of(node_at(node)->work); });
ASSAY_BOTH(cuGraphKernelNodeGetParams, cudaGraphKernelNodeGetParams, get_kernel_of);
ASSAY_DRIVER(cuGraphKernelNodeGetParams_v2, get_kernel_or_function_of);
ASSAY_DRIVER(cuGraphMemcpyNodeGetParams, get_as_given<Copy>);
ASSAY_RUNTIME(cudaGraphMemcpyNodeGetParams,
              [](const Node* node, BoxCopy* copy) { given(copy) = as_box(work_at<Copy>(node)); });
ASSAY_BOTH(cuGraphMemsetNodeGetParams, cudaGraphMemsetNodeGetParams, get_as_given<Fill>);
ASSAY_BOTH(cuGraphHostNodeGetParams, cudaGraphHostNodeGetParams, get_as_given<HostWork>);
ASSAY_BOTH(cuGraphMemAllocNodeGetParams, cudaGraphMemAllocNodeGetParams, get_allocation_of);
ASSAY_BOTH(cuGraphMemFreeNodeGetParams, cudaGraphMemFreeNodeGetParams, get_as_given<FreeWork>);
ASSAY_BOTH(cuGraphEventRecordNodeGetEvent, cudaGraphEventRecordNodeGetEvent, get_event_of<RecordWork>);
ASSAY_BOTH(cuGraphEventWaitNodeGetEvent, cudaGraphEventWaitNodeGetEvent, get_event_of<WaitWork>);
ASSAY_BOTH(cuGraphChildGraphNodeGetGraph, cudaGraphChildGraphNodeGetGraph,
           [](const Node* node, Graph** graph) { given(graph) = work_at<ChildWork>(node).graph.get(); });
ASSAY_BOTH(cuGraphKernelNodeSetAttribute, cudaGraphKernelNodeSetAttribute, set_kernel_attribute);
ASSAY_BOTH(cuGraphKernelNodeGetAttribute, cudaGraphKernelNodeGetAttribute,
           [](const Node* node, int id, AttributeValue* value) {
               given(value) = work_at<KernelWork>(node).attributes[id];
           });
ASSAY_BOTH(cuGraphKernelNodeCopyAttributes, cudaGraphKernelNodeCopyAttributes, copy_kernel_attributes);

}  // namespace assay::libcuda
