#include "support/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <cstdlib>
#include <exception>
#include <mutex>

#include "support/file_ledger.hpp"
#include "support/interrupt.hpp"
#include "support/platform.hpp"
#include "support/thread_pool.hpp"

namespace assay {
namespace {

thread_local bool inside_parallel_for = false;

}  // namespace

unsigned thread_count() {
    static const unsigned count = [] {
        constexpr long most_threads = 1024;
        const char* text = std::getenv("ASSAY_THREADS");
        const long chosen = text == nullptr ? 0 : std::strtol(text, nullptr, 10);
        return chosen > 0 ? static_cast<unsigned>(std::min(chosen, most_threads)) : usable_cores();
    }();
    return count;
}

void parallel_for(uint64_t tasks, const std::function<void(uint64_t task, unsigned thread)>& body) {
    if (inside_parallel_for || tasks <= 1) {
        for (uint64_t task = 0; task < tasks; ++task) {
            check_interrupt();
            body(task, 0);
        }
        return;
    }

    std::atomic<uint64_t> next_task = 0;
    std::mutex failure_mutex;
    std::exception_ptr failure;
    uint64_t failed_task = tasks;
    std::fenv_t floats{};
    std::fegetenv(&floats);
    const auto work = [&, flag = own_interrupt_flag(), ledger = FileLedger::current()](unsigned thread) {
        // A helper works as the caller would.
        std::fesetenv(&floats);
        own_interrupt_flag() = flag;
        FileLedger::current() = ledger;
        inside_parallel_for = true;
        for (uint64_t task = next_task++; task < tasks; task = next_task++) {
            try {
                check_interrupt();
                body(task, thread);
            } catch (...) {
                next_task = tasks;
                const std::lock_guard lock(failure_mutex);
                if (task < failed_task) {
                    failed_task = task;
                    failure = std::current_exception();
                }
            }
        }
        inside_parallel_for = false;
    };

    run_with_helpers(std::min<uint64_t>(thread_count(), tasks) - 1, work);
    if (failure) {
        std::rethrow_exception(failure);
    }
}

}  // namespace assay
