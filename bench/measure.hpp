#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

template <typename Work>
double seconds_of(const Work& work, int repetition) {
    const auto start = std::chrono::steady_clock::now();
    work(repetition);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Prints "NAME SECONDS". The first time is a warm-up, and does not count.
inline void print_median(const std::string& name, std::vector<double> seconds) {
    std::sort(seconds.begin() + 1, seconds.end());
    std::printf("%s %.9f\n", name.c_str(), seconds[1 + (seconds.size() - 1) / 2]);
}

/// Prints the median wall time of `work(repetition)`.
template <typename Work>
void measure(const std::string& name, int repetitions, const Work& work) {
    std::vector<double> seconds;
    for (int repetition = 0; repetition <= repetitions; ++repetition) {
        seconds.push_back(seconds_of(work, repetition));
    }
    print_median(name, seconds);
}

/// The two take turns, so that a drift of the machine touches both alike. The second's name ends in "_floor".
template <typename Work, typename Floor>
void measure_in_turn(const std::string& name, int repetitions, const Work& work, const Floor& floor) {
    std::vector<double> own;
    std::vector<double> floors;
    for (int repetition = 0; repetition <= repetitions; ++repetition) {
        own.push_back(seconds_of(work, repetition));
        floors.push_back(seconds_of(floor, repetition));
    }
    print_median(name, own);
    print_median(name + "_floor", floors);
}

/// For `main`: prints what `work` throws.
template <typename Work>
int exit_code_of(const Work& work) {
    try {
        work();
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
