#include "unlocked.hpp"

#include <csignal>

#include "support/interrupt.hpp"
#include "support/platform.hpp"

namespace assay::python {
namespace {

std::atomic<bool> is_interrupted;
struct sigaction pythons_action;

void catch_signal(int signal) {
    is_interrupted = true;
    pythons_action.sa_handler(signal);
}

}  // namespace

// A Python function under diff may call in again, and then the flag is already set up.
Unlocked::Unlocked() {
    thread_local const bool is_main = is_main_thread();
    if (own_interrupt_flag() != nullptr || !is_main) {
        return;
    }
    ::sigaction(SIGINT, nullptr, &pythons_action);
    catches_signal_ = (pythons_action.sa_flags & SA_SIGINFO) == 0 && pythons_action.sa_handler != SIG_DFL &&
                      pythons_action.sa_handler != SIG_IGN;
    if (catches_signal_) {
        is_interrupted = false;
        own_interrupt_flag() = &is_interrupted;
        struct sigaction ours = pythons_action;
        ours.sa_handler = catch_signal;
        ::sigaction(SIGINT, &ours, nullptr);
    }
}

Unlocked::~Unlocked() {
    if (catches_signal_) {
        ::sigaction(SIGINT, &pythons_action, nullptr);
        own_interrupt_flag() = nullptr;
    }
}

}  // namespace assay::python
