#include "model/module.hpp"

#include <algorithm>
#include <thread>

#include "isa/amdgpu/code_object.hpp"
#include "isa/signatures.hpp"
#include "model/hints.hpp"
#include "model/lower.hpp"
#include "model/scheduler.hpp"
#include "runtime/launch.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/float_environment.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

namespace assay::model {
namespace {

struct Machine {
    Machine(const Program& program, uint32_t groups, uint32_t threads)
        : batch(program, groups, threads), scheduler(batch) {}

    Batch batch;
    Scheduler scheduler;
};

class ModelKernel final : public RunnableKernel {
public:
    ModelKernel(KernelSignature signature, Program program, const ModuleVariables& variables)
        : RunnableKernel(std::move(signature)), program_(std::move(program)), variables_(variables) {}

    void prepare(const LaunchShape& shape) const override {
        if (program_.static_shared_bytes + shape.shared_bytes > Program::most_shared_bytes) {
            bad_input("a group would have {} of shared memory, over the limit of {}",
                      counted(program_.static_shared_bytes + shape.shared_bytes, "byte"),
                      with_commas(Program::most_shared_bytes));
        }
        if (program_.required_group.value_or(shape.group) != shape.group ||
            program_.largest_group.value_or(shape.group).count() < shape.group.count()) {
            bad_input("kernel {} does not allow groups of {} x {} x {} threads; see its .reqntid or .maxntid",
                      in_quotes(signature().name), shape.group.x, shape.group.y, shape.group.z);
        }
    }

    void launch(const KernelCall& call, const AddressSpace& memory, VariableUse use) const override {
        LaunchState state{.grid = call.shape.grid,
                          .group = call.shape.group,
                          .dynamic_shared_bytes = call.shape.shared_bytes,
                          .arguments = call.arguments,
                          .constants = variables_.constants(),
                          .memory = memory.snapshot(),
                          .timeout = call.timeout};
        std::vector<std::byte> own_variables;
        if (use == VariableUse::own_copy) {
            own_variables = variables_.globals();
            state.own_variables = {variables_.global_base(), own_variables};
        }

        const auto threads = static_cast<uint32_t>(state.group.count());
        const uint64_t groups = state.grid.count();
        const auto groups_per_batch =
            static_cast<uint32_t>(std::min<uint64_t>(Batch::groups_that_fit(program_, threads), groups));

        // Starting a thread costs as much as a short kernel does on some 100,000 lanes.
        constexpr uint64_t lane_steps_per_task = uint64_t{1} << 21;
        const uint64_t batches_per_task =
            divide_up(lane_steps_per_task, program_.steps.size() * threads * groups_per_batch);
        const uint64_t groups_per_task = batches_per_task * groups_per_batch;
        parallel_for(divide_up(groups, groups_per_task), [&](uint64_t task, unsigned) {
            if (std::chrono::steady_clock::now() - state.start > call.timeout && task > 0) {
                throw_timeout(call.timeout);
            }
            const DefaultFloatEnvironment environment;
            std::unique_ptr<Machine> machine = take_machine(groups_per_batch, threads);
            const uint64_t end = std::min(groups, (task + 1) * groups_per_task);
            for (uint64_t first = task * groups_per_task; first < end; first += groups_per_batch) {
                machine->batch.start(state, first, std::min<uint64_t>(groups_per_batch, end - first));
                machine->scheduler.run();
            }
            keep_machine(std::move(machine));
        });
    }

private:
    /// A thread gets back the machine that it used last, which is still in its core's cache.
    std::unique_ptr<Machine> take_machine(uint32_t groups, uint32_t threads) const {
        std::unique_lock lock(mutex_);
        auto own = idle_.find(std::this_thread::get_id());
        own = own == idle_.end() && idle_.size() >= thread_count() ? idle_.begin() : own;
        std::unique_ptr<Machine> machine = own == idle_.end() ? nullptr : std::move(idle_.extract(own).mapped());
        lock.unlock();
        return machine && machine->batch.fits(groups, threads) ? std::move(machine)
                                                               : std::make_unique<Machine>(program_, groups, threads);
    }

    void keep_machine(std::unique_ptr<Machine> machine) const {
        const std::lock_guard lock(mutex_);
        idle_[std::this_thread::get_id()] = std::move(machine);
    }

    Program program_;
    const ModuleVariables& variables_;
    mutable std::mutex mutex_;
    mutable std::map<std::thread::id, std::unique_ptr<Machine>> idle_;
};

}  // namespace

ModelModule::ModelModule(const Module& module, std::shared_ptr<AddressSpace> memory) : variables_(std::move(memory)) {
    if (amdgpu::is_code_object(module.code())) {
        fail(Status::no_code_for_device,
             "this model is of Hopper, and the module is AMD's; choose -d hsa, or a model such as -d model:gfx1201");
    }
    if (module.is_machine_code()) {
        fail(Status::no_code_for_device, "the model does not run SASS or cubins; give it PTX, or choose a GPU");
    }
    const Source source = module_source(module.code());
    ptx::ModuleSyntax syntax = ptx::parse_module(source);
    for (ptx::Function& function : syntax.functions) {
        drop_hints(function.body);
    }
    const CallGraph calls(syntax);
    variables_.declare(syntax.variables);
    const bool has_several = std::ranges::count(syntax.functions, true, &ptx::Function::is_kernel) > 1;
    for (const ptx::Function& function : syntax.functions) {
        if (!function.is_kernel) {
            continue;
        }
        try {
            Program program = lower(source, syntax, calls, function, variables_, compilation_.notes);
            KernelSignature signature = signature_of(function);
            signature.static_shared_bytes = program.static_shared_bytes;
            kernels_[function.name] =
                std::make_unique<ModelKernel>(std::move(signature), std::move(program), variables_);
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::unsupported || !has_several) {
                throw;
            }
            refusals_.emplace(function.name, error);
        }
    }
    variables_.finish();
}

ModelModule::~ModelModule() = default;

const LoadedKernel* ModelModule::find_kernel(const std::string& name) const {
    if (const auto refusal = refusals_.find(name); refusal != refusals_.end()) {
        throw Error(refusal->second);
    }
    const auto found = kernels_.find(name);
    return found == kernels_.end() ? nullptr : found->second.get();
}

}  // namespace assay::model
