#include "jobs/recording/many_probes.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "support/interrupt.hpp"
#include "support/parallel.hpp"

namespace assay {

void for_each_probe(size_t count, const std::shared_ptr<Device>& first_device, const JobOptions& options,
                    const std::function<void(size_t index, const std::shared_ptr<Device>& device)>& work) {
    // On a GPU most of the time goes to compiling, and each worker has a context to pay for. With few probes, the
    // cores are better spent inside each.
    constexpr size_t most_workers = 8;
    constexpr size_t probes_per_job = 16;
    const size_t most_jobs = first_device->info().is_hardware ? most_workers : thread_count();
    const size_t chosen = count >= most_jobs * probes_per_job ? most_jobs : 1;

    std::atomic<size_t> next = 0;
    std::mutex progress_mutex;
    size_t done = 0;
    parallel_for(std::min<size_t>(options.jobs == 0 ? chosen : options.jobs, count), [&](uint64_t job, unsigned) {
        try {
            const std::shared_ptr<Device> device = job == 0 || next >= count ? first_device : options.open_device();
            for (size_t index = next++; index < count; index = next++) {
                check_interrupt();
                work(index, device);
                const std::lock_guard lock(progress_mutex);
                if (options.progress) {
                    options.progress(++done, count);
                }
            }
        } catch (...) {
            next = count;
            throw;
        }
    });
}

}  // namespace assay
