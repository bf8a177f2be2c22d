#include <thread>

#include "calls.hpp"

__global__ void multiply(int* values, int factor) {
    values[threadIdx.x] *= factor;
}

static void show_graph(cudaGraph_t graph) {
    size_t count = 0, edges = 0, roots = 0;
    DO(cudaGraphGetNodes(graph, nullptr, &count));
    std::vector<cudaGraphNode_t> nodes(count);
    DO(cudaGraphGetNodes(graph, nodes.data(), &count));
    DO(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges));
    DO(cudaGraphGetRootNodes(graph, nullptr, &roots));
    std::printf("%zu edges, %zu roots:", edges, roots);
    for (cudaGraphNode_t node : nodes) {
        cudaGraphNodeType type;
        size_t before = 0, after = 0;
        DO(cudaGraphNodeGetType(node, &type));
        DO(cudaGraphNodeGetDependencies(node, nullptr, nullptr, &before));
        DO(cudaGraphNodeGetDependentNodes(node, nullptr, nullptr, &after));
        std::printf(" %zu>%d>%zu", before, type, after);
    }
    std::puts("");
}

static cudaGraphExec_t instantiated(cudaGraph_t graph, unsigned flags = 0) {
    cudaGraphExec_t executable = nullptr;
    DO(cudaGraphInstantiate(&executable, graph, flags));
    return executable;
}

PART(graphs_built) {
    int *values = zeros(4), amount = 2;
    void* arguments[] = {&values, &amount};
    cudaGraph_t graph = nullptr, clone = nullptr;
    cudaGraphNode_t fill, sum, product, copy, host, empty, other;
    DO(cudaGraphCreate(&graph, 0));
    cudaKernelNodeParams kernel{reinterpret_cast<void*>(multiply), 1, 2, 0, arguments};
    DO(cudaGraphAddKernelNode(&product, graph, nullptr, 0, &kernel));
    cudaMemsetParams ones{values, 0, 1, 4, 3, 1};
    DO(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &ones));
    kernel.func = reinterpret_cast<void*>(add_to);
    DO(cudaGraphAddKernelNode(&sum, graph, &fill, 1, &kernel));
    DO(cudaGraphAddDependencies(graph, &sum, &product, nullptr, 1));
    SHOW(cudaGraphAddDependencies(graph, &sum, &product, nullptr, 1));
    SHOW(cudaGraphRemoveDependencies(graph, &fill, &product, nullptr, 1));
    DO(cudaGraphAddEmptyNode(&empty, graph, &product, 1));
    DO(cudaGraphAddMemcpyNode1D(&copy, graph, &empty, 1, values + 3, values, 4, cudaMemcpyDeviceToDevice));
    const cudaHostNodeParams call{[](void* text) { std::puts(static_cast<char*>(text)); }, const_cast<char*>("host")};
    DO(cudaGraphAddHostNode(&host, graph, &copy, 1, &call));
    kernel.blockDim = 2000;
    SHOW(cudaGraphAddKernelNode(&other, graph, nullptr, 0, &kernel));
    show_graph(graph);
    cudaGraphExec_t executable = instantiated(graph);
    DO(cudaGraphLaunch(executable, nullptr));
    show_words(values, 4);

    DO(cudaGraphKernelNodeGetParams(sum, &kernel));
    SHOW(kernel.func == add_to && kernel.blockDim.x == 2 && *static_cast<int*>(kernel.kernelParams[1]) == 2);
    SHOW(cudaGraphKernelNodeGetParams(fill, &kernel));
    amount = 5;
    kernel.kernelParams = arguments;
    DO(cudaGraphExecKernelNodeSetParams(executable, sum, &kernel));
    DO(cudaGraphNodeSetEnabled(executable, product, 0));
    SHOW(cudaGraphNodeSetEnabled(executable, host, 0));
    DO(cudaGraphLaunch(executable, nullptr));
    show_words(values, 4);

    cudaGraphExecUpdateResultInfo result;
    DO(cudaGraphClone(&clone, graph));
    DO(cudaGraphNodeFindInClone(&other, fill, clone));
    ones.value = 0x10;
    DO(cudaGraphMemsetNodeSetParams(other, &ones));
    SHOW(cudaGraphExecUpdate(executable, clone, &result));
    DO(cudaGraphLaunch(executable, nullptr));
    show_words(values, 4);
    SHOW(cudaGraphAddDependencies(graph, &other, &sum, nullptr, 1));
    DO(cudaGraphDestroyNode(other));
    SHOW(cudaGraphExecUpdate(executable, clone, &result));
    SHOW(result.result);

    DO(cudaGraphAddChildGraphNode(&other, graph, &host, 1, clone));
    DO(cudaGraphDestroy(clone));
    cudaGraphNodeParams record{.type = cudaGraphNodeTypeEventRecord};
    record.eventRecord.event = new_event();
    DO(cudaGraphAddNode(&other, graph, &other, nullptr, 1, &record));
    show_graph(graph);
    DO(cudaGraphLaunch(instantiated(graph), new_stream()));
    DO(cudaEventSynchronize(record.eventRecord.event));
    show_words(values, 4);
    DO(cudaGraphAddDependencies(graph, &host, &fill, nullptr, 1));
    SHOW(cudaGraphInstantiate(&executable, graph));
}

PART(graphs_captured) {
    int *values = zeros(2), amount = 3;
    void* arguments[] = {&values, &amount};
    cudaStream_t stream = new_stream(), side = new_stream();
    cudaEvent_t event = new_event();
    cudaGraph_t graph = nullptr, growing = nullptr;
    cudaStreamCaptureStatus status;
    unsigned long long id = 0, side_id = 0;
    const cudaGraphNode_t* last = nullptr;
    size_t count = 0;
    add_to<<<1, 1>>>(values, 0);
    multiply<<<1, 1>>>(values, 1);
    DO(cudaDeviceSynchronize());
    DO(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    add_to<<<1, 2, 0, stream>>>(values, 1);
    DO(cudaEventRecord(event, stream));
    DO(cudaStreamWaitEvent(side, event));
    add_to<<<1, 1, 0, side>>>(values + 1, 1);
    multiply<<<1, 1, 0, stream>>>(values, 5);
    DO(cudaEventRecord(event, side));
    DO(cudaStreamWaitEvent(stream, event));
    DO(cudaStreamGetCaptureInfo(side, &status, &side_id));
    DO(cudaStreamGetCaptureInfo(stream, &status, &id, &growing, &last, nullptr, &count));
    std::printf("%d %d %zu\n", status, id == side_id, count);
    const cudaKernelNodeParams kernel{reinterpret_cast<void*>(multiply), 1, 2, 0, arguments};
    cudaGraphNode_t node = nullptr;
    DO(cudaGraphAddKernelNode(&node, growing, last, count, &kernel));
    DO(cudaStreamUpdateCaptureDependencies(stream, &node, nullptr, 1, cudaStreamSetCaptureDependencies));
    int* scratch = nullptr;
    DO(cudaMallocAsync(&scratch, 8, stream));
    DO(cudaMemcpyAsync(scratch, values, 8, cudaMemcpyDefault, stream));
    DO(cudaMemcpyAsync(values, scratch + 1, 4, cudaMemcpyDefault, stream));
    DO(cudaFreeAsync(scratch, stream));
    DO(cudaStreamEndCapture(stream, &graph));
    SHOW(graph == growing);
    show_graph(graph);
    cudaGraphExec_t executable = instantiated(graph);
    DO(cudaGraphDestroy(graph));
    for (int round = 0; round < 2; ++round) {
        DO(cudaGraphLaunch(executable, stream));
        show_words(values, 2);
    }

    int* ordinary = new int(7);
    DO(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    DO(cudaMallocAsync(&scratch, 4, stream));
    DO(cudaMemcpyAsync(scratch, ordinary, 4, cudaMemcpyHostToDevice, stream));
    DO(cudaStreamEndCapture(stream, &graph));
    executable = instantiated(graph);
    *ordinary = 8;
    DO(cudaGraphLaunch(executable, stream));
    show_words(scratch, 1);
    SHOW(cudaGraphLaunch(executable, stream));
    SHOW(cudaFree(scratch));
    SHOW(cudaGraphLaunch(executable, stream));
}

PART(captures_that_fail) {
    cudaStream_t stream = new_stream(0);
    cudaGraph_t graph = nullptr;
    void* pointer = nullptr;
    int* values = zeros(1);
    const auto during = [&](cudaStreamCaptureMode mode, const auto& body) {
        DO(cudaStreamBeginCapture(stream, mode));
        body();
        SHOW(cudaStreamEndCapture(stream, &graph));
    };
    during(cudaStreamCaptureModeGlobal, [&] { SHOW(cudaMalloc(&pointer, 4)); });
    during(cudaStreamCaptureModeGlobal, [&] { SHOW(cudaFree(values)); });
    during(cudaStreamCaptureModeGlobal, [&] { SHOW(cudaMallocHost(&pointer, 4)); });
    during(cudaStreamCaptureModeGlobal, [&] { SHOW(cudaMemset(values, 0, 4)); });
    cudaStream_t other = new_stream();
    cudaEvent_t event = new_event();
    DO(cudaEventRecord(event, other));
    DO(cudaDeviceSynchronize());
    during(cudaStreamCaptureModeGlobal, [&] { SHOW(cudaStreamSynchronize(other)); });
    during(cudaStreamCaptureModeGlobal, [&] { SHOW(cudaStreamQuery(other)); });
    during(cudaStreamCaptureModeGlobal, [&] { SHOW(cudaEventQuery(event)); });
    during(cudaStreamCaptureModeGlobal, [&] { SHOW(cudaEventSynchronize(event)); });
    during(cudaStreamCaptureModeGlobal, [&] { SHOW(cudaMallocAsync(&pointer, 4, other)); });
    during(cudaStreamCaptureModeGlobal, [&] { SHOW(cudaFreeAsync(values, other)); });
    during(cudaStreamCaptureModeRelaxed, [&] { SHOW(cudaMalloc(&pointer, 4)); });
    during(cudaStreamCaptureModeRelaxed, [&] { SHOW(cudaStreamSynchronize(stream)); });
    during(cudaStreamCaptureModeRelaxed, [&] { SHOW(cudaDeviceSynchronize()); });
    during(cudaStreamCaptureModeRelaxed, [&] {
        SHOW(cudaStreamAddCallback(
            stream, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 0));
    });
    during(cudaStreamCaptureModeGlobal, [&] {
        cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
        DO(cudaThreadExchangeStreamCaptureMode(&mode));
        SHOW(cudaMalloc(&pointer, 4));
        DO(cudaThreadExchangeStreamCaptureMode(&mode));
    });
    for (const auto mode : {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal}) {
        during(mode, [&] { std::thread([&] { SHOW(cudaMalloc(&pointer, 4)); }).join(); });
    }
    during(cudaStreamCaptureModeGlobal, [&] {
        cudaStreamCaptureStatus status;
        SHOW(cudaStreamIsCapturing(nullptr, &status));
    });
    during(cudaStreamCaptureModeGlobal,
           [&] { std::thread([&] { SHOW(cudaStreamEndCapture(stream, &graph)); }).join(); });
}

PART(user_objects) {
    cudaUserObject_t object = nullptr;
    cudaGraph_t graph = nullptr;
    static volatile bool is_gone = false;
    DO(cudaUserObjectCreate(
        &object, &graph, [](void*) { is_gone = true; }, 1, cudaUserObjectNoDestructorSync));
    DO(cudaGraphCreate(&graph, 0));
    DO(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
    cudaGraphExec_t executable = instantiated(graph);
    DO(cudaGraphDestroy(graph));
    SHOW(is_gone);
    DO(cudaGraphExecDestroy(executable));
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    SHOW(is_gone);
}
