#pragma once

// Which commands of a device must end before which others, by what the program asked for and not by how it went.

#include <atomic>
#include <deque>
#include <map>
#include <mutex>

#include "runtime/backend.hpp"

namespace assay {

/// Commands are numbered from 1, as they are submitted. Those of one line run in order. Threads may share a timeline.
class Timeline {
public:
    /// The commands that come before some point.
    struct Past {
        std::map<uint32_t, uint32_t> last_of_line;
        uint32_t all_up_to = 0;

        void add(const Past& other);
    };

    /// Of one command. The default is for one that has nothing to do with any other.
    struct Moment {
        const Timeline* timeline = nullptr;
        uint32_t number = 1;
        uint32_t forgotten = 0;  ///< Commands up to this one come before all that can still run.
        Past past;

        [[nodiscard]] bool follows(uint32_t other) const {
            return other <= past.all_up_to || timeline->is_in(past, other);
        }
    };

    struct Entry {
        uint32_t line = 0;
        std::weak_ptr<const LoadedKernel> kernel;
        std::string_view noun;  ///< Such as "a copy".
    };

    uint32_t add_line() { return ++lines_; }

    /// The command follows `past`, and what the host has waited for. `past` then has it too.
    Moment add(uint32_t line, Past& past, const Command& command);

    void note_host_knows(const Past& past);
    [[nodiscard]] Past known_to_host() const;
    [[nodiscard]] uint32_t last() const;

    /// Of a command that is not forgotten.
    [[nodiscard]] Entry entry_of(uint32_t number) const;

private:
    [[nodiscard]] bool is_in(const Past& past, uint32_t number) const;
    [[nodiscard]] bool has(const Past& past, uint32_t number) const;
    void settle(Past& past) const;
    void forget_if_idle();

    mutable std::mutex mutex_;
    std::atomic<uint32_t> lines_ = 0;
    uint32_t forgotten_ = 0;
    std::deque<Entry> entries_;  // Of the rest.
    Past of_host_;
};

}  // namespace assay
