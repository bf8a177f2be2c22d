#include "support/polling.hpp"

#include <algorithm>
#include <thread>

namespace assay {

bool poll_for(std::chrono::duration<double> patience, const std::function<bool()>& is_done) {
    using Seconds = std::chrono::duration<double>;

    // Sleeping an eighth of the time so far makes a wait at most that much longer.
    constexpr Seconds spin{500e-6};
    constexpr Seconds longest_sleep{2e-3};
    const auto start = std::chrono::steady_clock::now();
    while (!is_done()) {
        const Seconds waited = std::chrono::steady_clock::now() - start;
        if (!(waited < patience)) {
            return false;
        }
        if (waited < spin) {
            std::this_thread::yield();
        } else {
            std::this_thread::sleep_for(std::min({waited / 8, longest_sleep, patience - waited}));
        }
    }
    return true;
}

}  // namespace assay
