#include "support/interrupt.hpp"

#include <atomic>
#include <csignal>

#include "assay/error.hpp"

namespace assay {
namespace {

std::atomic<bool> interrupted;

}  // namespace

void catch_interrupts() {
    struct sigaction action {};
    action.sa_handler = [](int) { interrupted = true; };
    action.sa_flags = SA_RESETHAND;
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
}

void check_interrupt() {
    if (interrupted.load(std::memory_order_relaxed)) {
        throw Error(ErrorKind::interrupted, "interrupted");
    }
}

}  // namespace assay
