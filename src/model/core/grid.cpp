#include "model/core/grid.hpp"

#include <algorithm>
#include <utility>

#include "model/core/roster.hpp"
#include "support/bits.hpp"
#include "support/float_environment.hpp"
#include "support/interrupt.hpp"
#include "support/parallel.hpp"

namespace assay::model {
namespace {

class GridRun {
public:
    GridRun(const LaunchState& launch, GridPlan plan, MachinePool& machines)
        : launch_(launch), plan_(plan), machines_(machines) {}

    void run() {
        const uint64_t threads = std::min<uint64_t>(thread_count(), divide_up(plan_.batches, plan_.batches_per_thread));
        parallel_for(threads, [this](uint64_t, unsigned) { work(); });
        roster_.rethrow_failure();
    }

private:
    void work() {
        const DefaultFloatEnvironment environment;
        Roster::Job job;
        uint64_t ended_groups = 0;
        try {
            for (roster_.join(); roster_.take(job);) {
                if (job.is_new) {
                    start(job);
                }
                job.slice.overseer = &overseer_;
                const Pause pause = job.machine->scheduler.resume(job.slice);
                ended_groups += pause == Pause::done ? job.machine->batch.groups() : 0;
                const bool is_worth_noting =
                    job.machine->scheduler.has_run_long() || (job.batch + 1) % plan_.batches_per_thread == 0;
                if (pause == Pause::done && is_worth_noting) {
                    overseer_.note_progress(std::exchange(ended_groups, 0));
                    overseer_.check();
                }
                roster_.give_back(job, pause);
            }
        } catch (...) {
            return roster_.note_failure(job.batch);
        }
        if (job.machine) {
            machines_.keep(std::move(job.machine));
        }
    }

    void start(Roster::Job& job) {
        check_interrupt();
        if (!job.machine) {
            job.machine = machines_.take(plan_.groups_per_batch, launch_.group.count());
        }
        const uint64_t first = job.batch * plan_.groups_per_batch;
        job.machine->batch.start(launch_, first,
                                 std::min<uint64_t>(plan_.groups_per_batch, launch_.grid.count() - first));
        job.machine->scheduler.start();
    }

    const LaunchState& launch_;
    GridPlan plan_;
    MachinePool& machines_;
    Overseer overseer_{launch_};
    Roster roster_{launch_, plan_};
};

}  // namespace

void Executable::run(const LaunchState& launch) const {
    GridRun(launch, plan_for(program_, launch), machines_).run();
}

}  // namespace assay::model
