#include "model/module.hpp"

#include <cfenv>
#include <thread>

#include "model/lower.hpp"
#include "model/scheduler.hpp"
#include "runtime/launch.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

namespace assay::model {
namespace {

/// The caller's program may flush subnormals or round another way.
class DefaultFloatEnvironment {
public:
    DefaultFloatEnvironment() {
        std::fegetenv(&saved_);
        std::fesetenv(FE_DFL_ENV);
    }
    DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
    DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;
    ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }

private:
    std::fenv_t saved_{};
};

struct Machine {
    Machine(const Program& program, uint32_t groups, uint32_t threads)
        : batch(program, groups, threads), scheduler(batch) {}

    Batch batch;
    Scheduler scheduler;
};

}  // namespace

class ModelModule::Kernel {
public:
    explicit Kernel(Program program) : program_(std::move(program)) {}

    void launch(const KernelCall& call, AddressSpace memory) {
        validate_call(call);
        std::vector<std::byte> variables = program_.global_variables;
        memory.add_module_variables(variables);
        const LaunchState state{call.grid,      call.group,        call.shared_bytes,
                                call.arguments, std::move(memory), call.timeout};

        const auto threads = static_cast<uint32_t>(call.group.count());
        const uint64_t groups = call.grid.count();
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
    void validate_call(const KernelCall& call) const {
        constexpr uint64_t shared_capacity = uint64_t{227} << 10;
        validate_shape(call.grid, call.group);
        validate_argument_size(call.kernel, call.arguments.size(), program_.argument_bytes);
        if (program_.static_shared_bytes + call.shared_bytes > shared_capacity) {
            bad_input("a group would have {} of shared memory, over the limit of {}",
                      counted(program_.static_shared_bytes + call.shared_bytes, "byte"), with_commas(shared_capacity));
        }
        if (program_.required_group.value_or(call.group) != call.group ||
            program_.largest_group.value_or(call.group).count() < call.group.count()) {
            bad_input("kernel {} does not allow groups of {} x {} x {} threads; see its .reqntid or .maxntid",
                      in_quotes(call.kernel), call.group.x, call.group.y, call.group.z);
        }
    }

    /// A thread gets back the machine that it used last, which is still in its core's cache.
    std::unique_ptr<Machine> take_machine(uint32_t groups, uint32_t threads) {
        std::unique_lock lock(mutex_);
        auto own = idle_.find(std::this_thread::get_id());
        own = own == idle_.end() && idle_.size() >= thread_count() ? idle_.begin() : own;
        std::unique_ptr<Machine> machine = own == idle_.end() ? nullptr : std::move(idle_.extract(own).mapped());
        lock.unlock();
        return machine && machine->batch.fits(groups, threads) ? std::move(machine)
                                                               : std::make_unique<Machine>(program_, groups, threads);
    }

    void keep_machine(std::unique_ptr<Machine> machine) {
        const std::lock_guard lock(mutex_);
        idle_[std::this_thread::get_id()] = std::move(machine);
    }

    Program program_;
    std::mutex mutex_;
    std::map<std::thread::id, std::unique_ptr<Machine>> idle_;
};

ModelModule::ModelModule(const Module& module) {
    const ptx::Source source{"", module.code()};
    const ptx::ModuleSyntax syntax = ptx::parse_module(source);
    for (const ptx::Function& function : syntax.functions) {
        if (function.is_kernel) {
            kernels_[function.name] = std::make_unique<Kernel>(lower(source, syntax, function, compilation_.notes));
        }
    }
}

ModelModule::~ModelModule() = default;

void ModelModule::launch(const KernelCall& call, AddressSpace memory) const {
    const auto kernel = kernels_.find(call.kernel);
    if (kernel == kernels_.end()) {
        throw_missing_kernel(call.kernel);
    }
    kernel->second->launch(call, std::move(memory));
}

}  // namespace assay::model
