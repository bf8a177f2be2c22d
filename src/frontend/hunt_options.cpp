#include "frontend/hunt_options.hpp"

#include "jobs/common/shards.hpp"

namespace assay::frontend {

Options hunt_options(hunt::Request& request) {
    return {count_option("--programs", "N", "How many to try (default 4000)", request.programs, 1, SweepOptions::most_inputs),
            count_option("--seed", "S", "Which programs (default 0)", request.seed, 0, UINT64_MAX),
            parsed_option("--shard", "K/N", "Try only part K of N of them", request.shard, parse_shard),
            count_option("--opt", "0..3", "The compiler's optimisation level (default 3)", request.options.opt_level, 0,
                         Module::highest_opt_level),
            timeout_option(request.options.timeout)};
}

}  // namespace assay::frontend
