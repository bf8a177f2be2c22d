#include <memory>

#include "cuda/calls/export.hpp"
#include "cuda/state/executable.hpp"
#include "cuda/state/handles.hpp"

namespace assay::libcuda {
namespace {

void instantiate(Executable** executable, const Graph* graph, uint64_t flags) {
    constexpr uint64_t upload_flag = 2;
    constexpr uint64_t device_launch_flag = 4;
    constexpr uint64_t priority_flag = 8;
    context();
    if ((flags & device_launch_flag) != 0) {
        unsupported("assay lacks launches from the device");
    }
    require_flags(flags, Executable::frees_on_launch_flag | upload_flag | priority_flag);
    Executable*& result = given(executable);
    result = Handles<Executable>::add(std::make_shared<Executable>(*graph_at(graph), flags));
}

/// CUDA_GRAPH_INSTANTIATE_PARAMS
struct Instantiation {
    uint64_t flags = 0;
    const Stream* stream = nullptr;
    const Node* culprit = nullptr;
    int has_failed = 0;
};

void instantiate_with(Executable** executable, const Graph* graph, Instantiation* parameters) {
    given(parameters).culprit = nullptr;
    parameters->has_failed = 1;
    instantiate(executable, graph, parameters->flags);
    parameters->has_failed = 0;
}

/// CUgraphExecUpdateResultInfo
struct UpdateOutcome {
    Executable::Update result = Executable::Update::done;
    const Node* culprit = nullptr;
    const Node* start_of_edge = nullptr;
};

void update_executable(const Executable* executable, const Graph* graph, UpdateOutcome* outcome) {
    given(outcome) = {};
    outcome->result = executable_at(executable)->update(*graph_at(graph), outcome->culprit);
    if (outcome->result != Executable::Update::done) {
        refuse(Code::update_failed, "the graph has another shape than the one that was instantiated");
    }
}

const Node& switchable_node(const Node* handle) {
    const Node& node = *node_at(handle);
    if (type_of(node.work) > NodeType::fill) {
        bad_input("only a kernel, a copy or a fill can be switched off");
    }
    return node;
}

void enable_node(const Executable* executable, const Node* node, unsigned is_enabled) {
    executable_at(executable)->change(switchable_node(node), [=](Node& own) { own.is_enabled = is_enabled != 0; });
}

void get_whether_enabled(const Executable* executable, const Node* node, unsigned* is_enabled) {
    given(is_enabled) = executable_at(executable)->counterpart_of(switchable_node(node)).is_enabled ? 1 : 0;
}

// An upload only saves the first launch some time.
void upload(const Executable* executable, const Stream* stream) {
    executable_at(executable);
    stream_at(stream);
}

}  // namespace

ASSAY_BOTH(cuGraphInstantiateWithFlags, cudaGraphInstantiateWithFlags, instantiate);
ASSAY_RUNTIME(cudaGraphInstantiate, instantiate);
ASSAY_DRIVER(cuGraphInstantiate,
             [](Executable** executable, const Graph* graph) { instantiate(executable, graph, 0); });
ASSAY_DRIVER(cuGraphInstantiate_v2, body_of_cuGraphInstantiate);
ASSAY_BOTH(cuGraphInstantiateWithParams, cudaGraphInstantiateWithParams, instantiate_with);
ASSAY_BOTH(cuGraphExecGetFlags, cudaGraphExecGetFlags,
           [](const Executable* executable, uint64_t* flags) { given(flags) = executable_at(executable)->flags(); });
ASSAY_BOTH(cuGraphExecDestroy, cudaGraphExecDestroy,
           [](const Executable* executable) { Handles<Executable>::remove(executable, Code::invalid_value); });
ASSAY_BOTH(cuGraphExecUpdate_v2, cudaGraphExecUpdate, update_executable);
ASSAY_BOTH(cuGraphNodeSetEnabled, cudaGraphNodeSetEnabled, enable_node);
ASSAY_BOTH(cuGraphNodeGetEnabled, cudaGraphNodeGetEnabled, get_whether_enabled);
ASSAY_BOTH(cuGraphUpload, cudaGraphUpload, upload);
ASSAY_BOTH(cuGraphLaunch, cudaGraphLaunch, [](const Executable* executable, const Stream* stream) {
    executable_at(executable)->launch(*stream_at(stream));
});

}  // namespace assay::libcuda
