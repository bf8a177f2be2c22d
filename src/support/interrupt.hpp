#pragma once

namespace assay {

/// From now on Ctrl-C and SIGTERM make `check_interrupt` throw. A second signal ends the process at once.
void catch_interrupts();

/// Throws an Error of kind `interrupted` once a signal was caught. Long work calls it often.
void check_interrupt();

}  // namespace assay
