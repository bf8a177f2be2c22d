#include "backend/pipe/server_process.hpp"

#include <fcntl.h>

#include "support/fail.hpp"
#include "support/platform.hpp"

namespace assay::pipe {

struct ServerProcess::Pipes {
    PipeEnds requests = open_pipe();
    PipeEnds replies = open_pipe();

    Pipes() { ::fcntl(requests.write.get(), F_SETFL, O_NONBLOCK); }
};

ServerProcess::ServerProcess(const Route& route) : ServerProcess(route, Pipes()) {}

ServerProcess::ServerProcess(const Route& route, Pipes pipes)
    : connection_(std::move(pipes.replies.read), std::move(pipes.requests.write)),
      process_(route.command, {{pipes.requests.read.get(), STDIN_FILENO}, {pipes.replies.write.get(), STDOUT_FILENO}},
               route.is_ssh ? Process::Group::parents : Process::Group::own) {}

std::string ServerProcess::dismiss() {
    connection_.close_output();
    const std::optional<int> status = process_.wait_for(std::chrono::seconds(1));
    return status ? describe_end(*status) : "closed the pipe";
}

}  // namespace assay::pipe
