#pragma once

#include <functional>
#include <string>
#include <vector>

namespace assay::cli {

/// Runs the user's program to its end, and gives its status as Process::wait does. Ctrl-C reaches the program from the
/// terminal, and it decides what that means. Other signals are passed on. `meanwhile` is called several times a second.
int run_program(const std::vector<std::string>& command, const std::function<void()>& meanwhile = {});

/// The exit code for that status. A program that a signal ended makes this one end in the same way.
int end_like(int status);

}  // namespace assay::cli
