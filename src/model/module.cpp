#include "model/module.hpp"

#include <algorithm>
#include <thread>

#include "isa/amdgpu/code_object.hpp"
#include "isa/signatures.hpp"
#include "model/lower.hpp"
#include "model/scheduler.hpp"
#include "runtime/launch.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/loading_limit.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

namespace assay::model {
namespace {

class Machine final : public BatchMachine {
public:
    Machine(const Program& program, uint32_t groups, uint32_t threads)
        : batch_(program, groups, threads), scheduler_(batch_), groups_(groups) {}

    [[nodiscard]] bool fits(uint32_t groups, uint32_t threads) const { return batch_.fits(groups, threads); }
    void serve(const LaunchState& launch) { launch_ = &launch; }

    void start(uint64_t batch) override {
        const uint64_t first = batch * groups_;
        batch_.start(*launch_, first, std::min<uint64_t>(groups_, launch_->grid.count() - first));
        scheduler_.start();
    }

    Pause resume() override { return scheduler_.resume(); }

private:
    Batch batch_;
    Scheduler scheduler_;
    uint32_t groups_;
    const LaunchState* launch_ = nullptr;
};

/// The most that an H100 holds at once. Registers may leave room for fewer, which PTX does not tell.
uint64_t resident_groups(uint32_t threads, uint64_t shared_bytes) {
    constexpr uint64_t multiprocessors = 132;
    constexpr uint64_t groups_each = 32;
    constexpr uint64_t threads_each = 2048;
    constexpr uint64_t shared_bytes_each = Program::most_shared_bytes + Program::first_shared_address;
    return multiprocessors * std::min({groups_each, threads_each / round_up(threads, warp_size),
                                       shared_bytes_each / (shared_bytes + Program::first_shared_address)});
}

void require_runnable(const ptx::ModuleSyntax& module) {
    constexpr std::pair<unsigned, unsigned> newest_version{9, 0};
    constexpr unsigned own_architecture = 90;
    if (module.target.empty() || module.version.first == 0) {
        fail(Status::invalid_ptx, "a PTX module must start with .version and .target");
    }
    if (module.version > newest_version) {
        unsupported("the module is in PTX {}.{}, and the model knows up to {}.{}", module.version.first,
                    module.version.second, newest_version.first, newest_version.second);
    }
    const std::optional<uint64_t> architecture =
        module.target.starts_with("sm_") ? whole_number(std::string_view(module.target).substr(3)) : std::nullopt;
    if (module.target != "sm_90a" && (!architecture || *architecture > own_architecture)) {
        fail(Status::no_code_for_device,
             "the module's .target is {}, whose code an sm_90a does not run; build it for sm_90a",
             in_quotes(module.target));
    }
}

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
        constexpr uint64_t lane_steps_per_thread = uint64_t{1} << 21;
        const auto take = [&] {
            std::unique_ptr<Machine> machine = take_machine(groups_per_batch, threads);
            machine->serve(state);
            return machine;
        };
        const auto keep = [this](std::unique_ptr<BatchMachine> machine) {
            keep_machine(std::unique_ptr<Machine>(static_cast<Machine*>(machine.release())));
        };
        const uint64_t shared_bytes = program_.static_shared_bytes + state.dynamic_shared_bytes;
        run_grid(
            {.batches = divide_up(groups, groups_per_batch),
             .batches_per_thread = divide_up(lane_steps_per_thread, program_.steps.size() * threads * groups_per_batch),
             .resident_batches = divide_up(resident_groups(threads, shared_bytes), groups_per_batch),
             .bytes_per_batch =
                 groups_per_batch * (Batch::bytes_per_group(program_, threads) + state.dynamic_shared_bytes),
             .start = state.start,
             .timeout = call.timeout,
             .take_machine = take,
             .keep_machine = keep});
    }

private:
    /// A thread gets back the machine that it used last, which is still in its core's cache.
    std::unique_ptr<Machine> take_machine(uint32_t groups, uint32_t threads) const {
        std::unique_lock lock(mutex_);
        auto own = idle_.find(std::this_thread::get_id());
        own = own == idle_.end() && idle_.size() >= thread_count() ? idle_.begin() : own;
        std::unique_ptr<Machine> machine = own == idle_.end() ? nullptr : std::move(idle_.extract(own).mapped());
        lock.unlock();
        return machine && machine->fits(groups, threads) ? std::move(machine)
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

ModelModule::ModelModule(const Module& module, std::shared_ptr<AddressSpace> memory, const VariablePlaces& places)
    : variables_(std::move(memory), places) {
    if (amdgpu::is_code_object(module.code())) {
        fail(Status::no_code_for_device,
             "this model is of Hopper, and the module is AMD's; choose -d hsa, or a model such as -d model:gfx1201");
    }
    if (module.is_machine_code()) {
        fail(Status::no_code_for_device, "the model does not run SASS or cubins; give it PTX, or choose a GPU");
    }
    const Source source = module_source(module.code());
    ptx::ModuleSyntax syntax = ptx::parse_module(source);
    require_runnable(syntax);
    const CallGraph calls(syntax);
    variables_.declare(syntax.variables);
    const KernelLowerer lowerer(source, syntax, calls, variables_);
    const bool has_several = std::ranges::count(syntax.functions, true, &ptx::Function::is_kernel) > 1;
    for (const ptx::Function& function : syntax.functions) {
        if (!function.is_kernel) {
            continue;
        }
        LoadingLimit::check("the model");
        const size_t first_note = compilation_.notes.size();
        try {
            Program program = lowerer.lower(function, compilation_.notes);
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
        compilation_.kernels.push_back({function.name, first_note, compilation_.notes.size()});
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
