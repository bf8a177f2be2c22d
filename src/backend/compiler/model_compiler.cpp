#include "backend/compiler/model_compiler.hpp"

#include <memory>
#include <optional>

#include "backend/cuda/cuda_backend.hpp"
#include "backend/worker/client.hpp"
#include "lang/cuda/ptxas.hpp"
#include "lang/cuda/release.hpp"
#include "support/fail.hpp"

namespace assay::model {
namespace {

ModelCompiler with_ptxas(const cuda::Ptxas& ptxas) {
    return {ptxas.name(), cuda::newest_ptx_version(cuda::release_of(ptxas.name()).value()),
            [ptxas](const Module& module) { return ptxas.compile(module); },
            [ptxas](const Module& module) { return ptxas.compile(module, true); }};
}

ModelCompiler with_driver() {
    cuda::require_driver();
    const std::shared_ptr<Device> gpu = worker::open_in_worker("cuda:0");
    if (gpu->info().target != "sm_90a" || gpu->info().is_simulated) {
        unsupported("the driver compiles only for its own GPU");
    }
    const auto compile = [gpu](const Module& module) { return gpu->compile(module).machine_code; };
    return {gpu->info().compiler, gpu->info().ptx_version, compile, compile};
}

/// Machine code still runs.
ModelCompiler without_compiler(const std::string& reason) {
    const auto refuse = [reason](const Module& /*module*/) -> std::string {
        unsupported(
            "{}. Get it with 'pip install nvidia-cuda-nvcc==13.0.88' and set ASSAY_PTXAS to its nvidia/cu13/bin/ptxas, "
            "or "
            "run PTX as written with -d model:ptx",
            reason);
    };
    return {"no ptxas", "9.0", refuse, refuse};
}

}  // namespace

ModelCompiler find_model_compiler() {
    bool is_absent = false;
    try {
        const std::optional<cuda::Ptxas> ptxas = cuda::Ptxas::find();
        is_absent = !ptxas;
        return ptxas ? with_ptxas(*ptxas) : with_driver();
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::interrupted) {
            throw;
        }
        return without_compiler(
            fmt::format("PTX needs NVIDIA's compiler, ptxas, and {}", is_absent ? "there is none here" : error.what()));
    }
}

}  // namespace assay::model
