#pragma once

#include "capture/capture_writer.hpp"
#include "capture/cupti.hpp"
#include "capture/driver_calls.hpp"
#include "capture/module_store.hpp"

namespace assay::capture {

/// Any of the driver's calls that launch a kernel. It points into the program's arguments.
struct LaunchCall {
    CUfunc_st* function = nullptr;  ///< It may be a CUkernel.
    cuda::LaunchConfig config;
    void** parameters = nullptr;
    void** extra = nullptr;
    bool is_cooperative = false;
    bool is_graph_node = false;

    /// Nothing for another call.
    static std::optional<LaunchCall> of(Call call, const void* arguments);

    /// The same for the calls that add a kernel to a graph by hand. It has only the kernel and the shape.
    static std::optional<LaunchCall> of_graph_node(Call call, const void* arguments);

    [[nodiscard]] LaunchShape shape() const;
    [[nodiscard]] std::string kernel_name() const;
};

/// Adds the kernel's module, variables, attributes and arguments. Throws an Error of kind `unsupported` for a launch
/// that cannot be replayed.
void describe(const LaunchCall& call, const ModuleStore& modules, CapturedLaunch& launch);

}  // namespace assay::capture
