#pragma once

#include <array>
#include <map>
#include <memory>
#include <variant>
#include <vector>

#include "cuda/state/function.hpp"
#include "cuda/state/transfers.hpp"

namespace assay::libcuda {

struct Event;
class Graph;

/// CUlaunchAttributeValue
struct AttributeValue {
    alignas(uint64_t) std::array<uint32_t, 16> words{};
};

struct KernelWork {
    std::shared_ptr<Function> function;
    const void* handle = nullptr;  ///< As the program named the function.
    KernelCall call;
    std::map<int, AttributeValue> attributes;
};

/// CUDA_HOST_NODE_PARAMS
struct HostWork {
    void (*function)(void*) = nullptr;
    void* data = nullptr;
};

struct ChildWork {
    std::shared_ptr<Graph> graph;
};

struct NoWork {};

struct WaitWork {
    std::shared_ptr<Event> event;
};

struct RecordWork {
    std::shared_ptr<Event> event;
};

struct AllocationWork {
    std::shared_ptr<Allocation> allocation;
};

struct FreeWork {
    uint64_t address = 0;
};

/// What a GPU would do in a kernel of a library, or in its front end.
struct OwnWork {
    HostCall call;
};

/// What a stream does, or a node of a graph.
using Work = std::variant<KernelWork, Copy, Fill, HostWork, ChildWork, NoWork, WaitWork, RecordWork, AllocationWork,
                          FreeWork, OwnWork>;

/// CUgraphNodeType
enum class NodeType { kernel, copy, fill, host, child, empty, wait, record, allocation = 10, free };
NodeType type_of(const Work& work);

/// None for a child, or for what concerns only events or the list of allocations. Throws an Error for invalid work.
std::vector<Command> commands_of(const Work& work);

/// The arguments come from a pointer to each, or from `extra`.
KernelWork kernel_work(const void* function, const LaunchShape& shape, void** arguments, void** extra = nullptr);

/// Throws an Error for one that is no hint, and that we lack.
void set_attribute(LaunchShape& shape, int id, const AttributeValue& value);

}  // namespace assay::libcuda
