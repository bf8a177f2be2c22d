#include "backend/cuda/compiler.hpp"

#include <memory>

#include "lang/cuda/ptxas.hpp"
#include "support/cache.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::cuda {
namespace {

std::string run_compiler(const Driver& driver, const Module& module) {
    std::string log(size_t{16} << 10, '\0');
    int options[] = {jit_error_log_buffer, jit_error_log_buffer_size_bytes, jit_optimization_level};
    void* values[] = {log.data(), reinterpret_cast<void*>(log.size() - 1),
                      reinterpret_cast<void*>(static_cast<intptr_t>(module.opt_level()))};
    CUlinkState_st* state = nullptr;
    driver.check(driver.cuLinkCreate_v2(std::size(options), options, values, &state), "start its compiler");
    const std::unique_ptr<CUlinkState_st, Result (*)(CUlinkState_st*)> owner(state, driver.cuLinkDestroy);

    void* cubin = nullptr;
    size_t size = 0;
    Result result = driver.cuLinkAddData_v2(state, jit_input_ptx, const_cast<char*>(module.code().c_str()),
                                            module.code().size() + 1, "module", 0, nullptr, nullptr);
    if (result == 0) {
        result = driver.cuLinkComplete(state, &cubin, &size);
    }
    if (result != 0 && result != unsupported_ptx_version && log.front() != '\0') {
        throw_first_complaint(std::string_view(log).substr(0, log.find('\0')));
    }
    driver.check(result, "compile the module");
    return {static_cast<const char*>(cubin), size};
}

}  // namespace

std::string compile(const Driver& driver, const DeviceInfo& device, const Module& module) {
    // Without the driver's exact version, an entry could come from another compiler.
    const Cache cache = driver.version == "unknown" ? Cache("") : Cache::from_environment();
    const std::string key = Cache::key({module.key(), device.target, device.driver, device.compiler});
    if (std::optional<std::string> cubin = cache.find(key)) {
        return *cubin;
    }
    std::string cubin = run_compiler(driver, module);
    cache.store(key, cubin);
    return cubin;
}

}  // namespace assay::cuda
