#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace assay {

/// While one lives, its thread is reading, assembling or compiling a user's code, and must be done in time. The limit
/// is the launch's time-out, but at least 2 s, as a short one is meant for kernels that hang.
class LoadingLimit {
public:
    using Seconds = std::chrono::duration<double>;

    explicit LoadingLimit(Seconds timeout);
    LoadingLimit(const LoadingLimit&) = delete;
    LoadingLimit& operator=(const LoadingLimit&) = delete;
    ~LoadingLimit();

    /// Nothing on a thread that has no limit.
    static std::optional<Seconds> time_left();

    /// Throws an Error after Ctrl-C, or if the thread's time is up. `work` is the subject of its message.
    static void check(std::string_view work);

private:
    const LoadingLimit* outer_;
    Seconds limit_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace assay
