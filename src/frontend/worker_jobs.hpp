#pragma once

// The two jobs that are not safe inside somebody else's program, and so go to a worker process.

#include <string>
#include <string_view>
#include <vector>

#include "frontend/option.hpp"
#include "io/json_reader.hpp"
#include "jobs/diff/diff_document.hpp"

namespace assay::frontend {

struct ReplayAnswer {
    std::string json;
    std::vector<std::string> warnings;
};

/// On a GPU it runs in a worker, as a fault would leave that GPU useless to this process.
ReplayAnswer replay_for_program(const Keywords& keywords);

/// As side A, the function is held to --exact, and the snippet only says what its operands are.
enum class HostSide : uint8_t { a, b };

/// Against the user's C function, which may crash. `assignments` are NAME=V,V.
DiffDocument diff_with_host_for_program(const std::string& snippet, const std::vector<std::string>& assignments,
                                        const Keywords& keywords, HostSide side = HostSide::b);

/// `assay --job REPLY_FILE` is that worker. It reads the request from its standard input.
inline constexpr std::string_view job_argument = "--job";
int serve_job(const std::string& reply_path);

}  // namespace assay::frontend
