#pragma once

// Runs the rest of a command in a child process, so that code which crashes or hangs there can be reported.

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <variant>

namespace assay {

enum class Activity : uint8_t { none, function, launch };

using ActivityNotes = std::array<uint64_t, 32>;

/// While one lives, its thread is doing something risky. It does nothing without a supervisor.
class Watched {
public:
    explicit Watched(Activity activity);
    Watched(const Watched&) = delete;
    Watched& operator=(const Watched&) = delete;
    ~Watched();

    /// Room for ActivityNotes, which the supervisor reads. A change in them is a sign of life.
    [[nodiscard]] volatile uint64_t* notes() const;

    struct Slot;

private:
    Slot* slot_;
};

/// How the child came to an end other than by itself.
struct Incident {
    Activity activity = Activity::none;
    ActivityNotes notes{};
    std::optional<int> status;  ///< As from Process::wait; nothing if it hung.
};

/// Forks, so no other thread may exist. It returns nothing in the child. The parent waits, and gets the child's exit
/// code or an Incident. A thread hangs if it shows no sign of life for `patience`.
std::optional<std::variant<int, Incident>> supervise(std::chrono::duration<double> patience);

}  // namespace assay
