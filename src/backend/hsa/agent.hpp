#pragma once

#include "backend/hsa/api.hpp"

namespace assay::hsa {

/// One GPU, and the memory that it can use.
struct Agent {
    /// Throws an Error if there is no GPU with that number.
    explicit Agent(int ordinal);

    template <typename Value>
    [[nodiscard]] Value info(int attribute) const {
        Value value{};
        api.hsa_agent_get_info(handle, attribute, &value);
        return value;
    }

    [[nodiscard]] std::string text(int attribute) const;
    [[nodiscard]] size_t device_bytes() const;

    /// The GPU may reach it. Release it with hsa_amd_memory_pool_free.
    [[nodiscard]] std::byte* allocate(Handle pool, size_t bytes) const;

    const Api& api = Api::get();
    Handle handle = 0;
    Handle device_pool = 0;  ///< Coarse-grained.
    Handle host_pool = 0;    ///< Fine-grained.
    Handle argument_pool = 0;
};

}  // namespace assay::hsa
