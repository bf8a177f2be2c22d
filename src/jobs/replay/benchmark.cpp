#include "jobs/replay/benchmark.hpp"

#include <set>

namespace assay::replay {

std::vector<Sample> benchmark(const std::vector<Program>& programs, StagedMemory& memory,
                              const std::vector<size_t>& regions, unsigned pairs, const ReplayOptions& options,
                              bool needs_warming_up) {
    constexpr unsigned warm_up_launches = 512;
    constexpr Seconds longest_warm_up{2};

    // Only what a batch of either is seen to change is restored between samples.
    std::set<size_t> changing;
    const auto restore = [&] {
        for (const size_t region : changing) {
            memory.upload(region);
        }
    };
    for (const Program& program : programs) {
        program.prepare();
        const Seconds batch_time = program.run(options.benchmark_batch);
        for (const size_t region : regions) {
            if (memory.may_have_changed(region)) {
                changing.insert(region);
            }
        }
        restore();
        program.prepare();
        Seconds spent = batch_time;
        for (unsigned done = 0; needs_warming_up && done < warm_up_launches / 2 && spent < longest_warm_up / 2;
             ++done) {
            spent += program.run();
        }
        restore();
    }

    std::vector<Sample> samples;
    for (unsigned number = 0; number < 2 * pairs; ++number) {
        Sample& sample = samples.emplace_back(Sample{.pair = number / 2, .side = (number / 2 + number) % 2});
        const Program& program = programs[sample.side];
        program.prepare();
        const auto start = std::chrono::steady_clock::now();
        const unsigned at_once = options.times_each_launch ? 1 : options.benchmark_batch;
        for (unsigned done = 0; done < options.benchmark_batch; done += at_once) {
            sample.device_time += program.run(at_once) / options.benchmark_batch;
        }
        sample.host_time = Seconds(std::chrono::steady_clock::now() - start) / options.benchmark_batch;
        restore();
    }
    for (const size_t region : regions) {
        memory.upload(region);
    }
    return samples;
}

}  // namespace assay::replay
