#pragma once

#include "backend/cuda/driver.hpp"
#include "runtime/backend.hpp"

namespace assay::cuda {

class CudaReplay final : public Replay {
public:
    CudaReplay(Context context, std::vector<GraphNode> nodes);
    CudaReplay(const CudaReplay&) = delete;
    CudaReplay& operator=(const CudaReplay&) = delete;
    ~CudaReplay() override;

    [[nodiscard]] CUgraphExec_st* handle() const { return handle_; }

private:
    Context context_;
    std::vector<GraphNode> nodes_;  // They keep the modules loaded, and own the host functions.
    CUgraphExec_st* handle_ = nullptr;
};

}  // namespace assay::cuda
