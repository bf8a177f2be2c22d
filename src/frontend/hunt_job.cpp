#include "frontend/hunt_job.hpp"

#include "jobs/common/shards.hpp"
#include "lang/platform.hpp"
#include "support/cache.hpp"
#include "support/fail.hpp"

namespace assay::frontend {

Options hunt_options(hunt::Request& request) {
    Option timeout = timeout_option(request.options.timeout);
    timeout.help = "The longest that compiling or running one kernel may take (default 3)";
    return {count_option("--programs", "N", "How many to try (default 4000)", request.programs, 1,
                         SweepOptions::most_inputs),
            count_option("--seed", "S", "Which programs (default 0)", request.seed, 0, UINT64_MAX),
            parsed_option("--shard", "K/N", "Try only part K of N of them", request.shard, parse_shard),
            count_option("--opt", "0..3", "The compiler's optimisation level (default 3)", request.options.opt_level, 0,
                         Module::highest_opt_level),
            timeout};
}

hunt::Report hunt_on_device(const std::shared_ptr<Device>& device, const hunt::Request& request,
                            const Progress& progress) {
    if (!device->info().compiles() || &platform_of(device->info()) != &usual_platform()) {
        unsupported("a hunt tries NVIDIA's compiler, and {} has none; choose -d model or -d cuda", device->info().id);
    }
    // Where the compiler is missing, this says how to get it.
    const CacheBypass bypass;
    const Probe first(device, Snippet("not.b32 d, a"), request.options);
    return hunt::hunt(device, open_device("model:ptx"), request, progress);
}

}  // namespace assay::frontend
