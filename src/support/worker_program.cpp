#include "support/worker_program.hpp"

#include <atomic>
#include <cstdlib>
#include <filesystem>

#include "support/fail.hpp"
#include "support/platform.hpp"
#include "support/process.hpp"

namespace assay {
namespace {

std::atomic<bool> runs_own_program;

}  // namespace

std::string worker_program() {
    if (runs_own_program) {
        return running_executable();
    }
    if (const char* chosen = std::getenv("ASSAY_WORKER")) {
        return chosen;
    }
    const std::optional<std::string> found =
        find_program("assay", {std::filesystem::path(running_executable()).parent_path().string()});
    if (!found) {
        unsupported("the assay program, which runs the worker, is not beside this one or on PATH; set ASSAY_WORKER");
    }
    return *found;
}

void use_own_program() {
    runs_own_program = true;
}

}  // namespace assay
