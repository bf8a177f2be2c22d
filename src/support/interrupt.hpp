#pragma once

#include <atomic>

namespace assay {

/// From now on Ctrl-C and SIGTERM make `check_interrupt` throw. A second signal ends the process at once.
void catch_interrupts();

/// Throws an Error of kind `interrupted` once a signal was caught. Long work calls it often.
void check_interrupt();

/// Where this is set, raising the flag interrupts only this thread's work. `parallel_for` hands it to its helpers.
const std::atomic<bool>*& own_interrupt_flag();

}  // namespace assay
