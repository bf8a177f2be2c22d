#include "backend/hsa/agent.hpp"

#include <array>
#include <vector>

#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::hsa {
namespace {

Result append(Handle handle, void* list) {
    static_cast<std::vector<Handle>*>(list)->push_back(handle);
    return 0;
}

std::vector<Handle> agents_of_type(const Api& api, int wanted) {
    std::vector<Handle> agents;
    api.check(api.hsa_iterate_agents(append, &agents), "list its devices");
    std::erase_if(agents, [&](Handle agent) {
        int type = -1;
        api.hsa_agent_get_info(agent, agent_info_device, &type);
        return type != wanted;
    });
    return agents;
}

Handle pool_with(const Api& api, const std::vector<Handle>& agents, uint32_t flag) {
    std::vector<Handle> pools;
    for (const Handle agent : agents) {
        api.check(api.hsa_amd_agent_iterate_memory_pools(agent, append, &pools), "list its memory");
    }
    for (const Handle pool : pools) {
        int segment = -1;
        uint32_t flags = 0;
        bool may_allocate = false;
        api.hsa_amd_memory_pool_get_info(pool, memory_pool_info_segment, &segment);
        api.hsa_amd_memory_pool_get_info(pool, memory_pool_info_global_flags, &flags);
        api.hsa_amd_memory_pool_get_info(pool, memory_pool_info_runtime_alloc_allowed, &may_allocate);
        if (segment == segment_global && may_allocate && (flags & flag) != 0) {
            return pool;
        }
    }
    unsupported("AMD's runtime offers no memory with the flag {}", flag);
}

}  // namespace

Agent::Agent(int ordinal) {
    const std::vector<Handle> gpus = agents_of_type(api, device_type_gpu);
    if (ordinal >= std::ssize(gpus)) {
        fail(Status::no_device, "AMD's runtime sees {}", counted(gpus.size(), "GPU"));
    }
    const std::vector<Handle> hosts = agents_of_type(api, device_type_cpu);
    handle = gpus[ordinal];
    device_pool = pool_with(api, {handle}, memory_pool_global_flag_coarse_grained);
    host_pool = pool_with(api, hosts, memory_pool_global_flag_fine_grained);
    argument_pool = pool_with(api, hosts, memory_pool_global_flag_kernarg_init);
}

std::string Agent::text(int attribute) const {
    constexpr size_t name_bytes = 64;
    return info<std::array<char, name_bytes + 1>>(attribute).data();
}

size_t Agent::device_bytes() const {
    size_t bytes = 0;
    api.hsa_amd_memory_pool_get_info(device_pool, memory_pool_info_size, &bytes);
    return bytes;
}

std::byte* Agent::allocate(Handle pool, size_t bytes) const {
    void* memory = nullptr;
    api.check(api.hsa_amd_memory_pool_allocate(pool, bytes, 0, &memory), "allocate memory");
    if (const Result result = api.hsa_amd_agents_allow_access(1, &handle, nullptr, memory); result != 0) {
        api.hsa_amd_memory_pool_free(memory);
        api.check(result, "let the GPU reach memory");
    }
    return static_cast<std::byte*>(memory);
}

}  // namespace assay::hsa
