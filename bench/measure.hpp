#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

/// Prints "NAME SECONDS" with the median wall time of `work(repetition)`, after one call that is not timed.
template <typename Work>
void measure(const char* name, int repetitions, const Work& work) {
    using Clock = std::chrono::steady_clock;
    work(0);
    std::vector<double> seconds;
    for (int repetition = 1; repetition <= repetitions; ++repetition) {
        const Clock::time_point start = Clock::now();
        work(repetition);
        seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count());
    }
    std::sort(seconds.begin(), seconds.end());
    std::printf("%s %.9f\n", name, seconds[seconds.size() / 2]);
}
