#include "cli/child_program.hpp"

#include <sys/resource.h>

#include <atomic>
#include <chrono>
#include <csignal>

#include "support/process.hpp"

namespace assay::cli {
namespace {

std::atomic<pid_t> child;

}  // namespace

int run_program(const std::vector<std::string>& command, const std::function<void()>& meanwhile) {
    struct sigaction action {};
    action.sa_handler = [](int number) {
        if (number != SIGINT && number != SIGQUIT && child != 0) {
            ::kill(child, number);
        }
    };
    for (const int number : {SIGINT, SIGQUIT, SIGTERM, SIGHUP}) {
        struct sigaction before {};
        if (::sigaction(number, nullptr, &before) == 0 && before.sa_handler != SIG_IGN) {
            ::sigaction(number, &action, nullptr);
        }
    }
    Process program(command, {}, Process::Group::parents);
    child = program.id();
    while (meanwhile && !program.wait_for(std::chrono::milliseconds(200))) {
        meanwhile();
    }
    const int status = program.wait();
    child = 0;
    return status;
}

int end_like(int status) {
    constexpr int shells_base = 128;
    if (status < 0) {
        const rlimit no_core{};
        ::setrlimit(RLIMIT_CORE, &no_core);
        std::signal(-status, SIG_DFL);
        std::raise(-status);
    }
    return status < 0 ? shells_base - status : status;
}

}  // namespace assay::cli
