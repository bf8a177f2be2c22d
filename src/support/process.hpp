#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "support/fork_mark.hpp"

namespace assay {

/// A child process, started without a shell, that is killed when this object goes, unless that is inherited.
class Process : public ForkMark {
public:
    /// The parent's descriptor `from` becomes the child's descriptor `to`.
    struct Redirection {
        int from;
        int to;
    };

    enum class Group {
        own,      ///< Ctrl-C reaches only the parent, which then ends the child and the child's children.
        parents,  ///< The child can ask for a password on the terminal.
    };

    Process(const std::vector<std::string>& command, const std::vector<Redirection>& redirections,
            Group group = Group::own);
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process();

    [[nodiscard]] pid_t id() const { return id_; }

    /// Waits for the end. Returns the exit code, or the negated number of the signal that ended it.
    int wait();

    /// The same, or nothing if it is still running after that long.
    std::optional<int> wait_for(std::chrono::milliseconds patience);

private:
    void reap(int flags);

    Group group_;
    pid_t id_ = -1;
    std::optional<int> status_;
};

/// Such as "exited with status 1".
std::string describe_end(int status);

struct ProcessResult {
    int status;          ///< As from Process::wait.
    std::string output;  ///< Standard output and standard error together.
};

/// Runs a command to its end, with `input` as a regular file on its standard input. Ctrl-C and any
/// LoadingLimit end it.
ProcessResult run_process(const std::vector<std::string>& command, std::string_view input = {});

/// Empty if it is not set.
std::string environment_variable(const std::string& name);

/// The path of a program in `first_folders` or on PATH. A name with a slash is its own path.
std::optional<std::string> find_program(const std::string& name, const std::vector<std::string>& first_folders = {});

}  // namespace assay
