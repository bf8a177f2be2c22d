#include "cli/command.hpp"

namespace assay::cli {

std::vector<Command> all_commands() {
    return {devices_command(), run_command(),     diff_command(),    record_command(),
            check_command(),   merge_command(),   mma_command(),     time_command(),
            oracle_command(),  serve_command(),   capture_command(), replay_command(),
            compare_command(), inspect_command(), screen_command(),  completion_command()};
}

}  // namespace assay::cli
