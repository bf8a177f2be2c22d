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

const std::atomic<bool>*& own_interrupt_flag() {
    thread_local const std::atomic<bool>* flag = nullptr;
    return flag;
}

void check_interrupt() {
    const std::atomic<bool>* const own = own_interrupt_flag();
    if (interrupted || (own != nullptr && *own)) {
        throw Error(ErrorKind::interrupted, "interrupted");
    }
}

}  // namespace assay
