#include "support/worker_program.hpp"

#include <cstdlib>
#include <filesystem>

#include "support/fail.hpp"
#include "support/platform.hpp"
#include "support/process.hpp"

namespace assay {
namespace {

std::string chosen_program;

}  // namespace

std::optional<std::string> find_worker_program() {
    if (!chosen_program.empty()) {
        return chosen_program;
    }
    if (const char* chosen = std::getenv("ASSAY_WORKER")) {
        return chosen;
    }
    return find_program("assay", {std::filesystem::path(running_executable()).parent_path().string()});
}

std::string worker_program() {
    const std::optional<std::string> found = find_worker_program();
    if (!found) {
        unsupported("the assay program, which runs the worker, is not beside this one or on PATH; set ASSAY_WORKER");
    }
    return *found;
}

void use_worker_program(std::string path) {
    chosen_program = std::move(path);
}

}  // namespace assay
