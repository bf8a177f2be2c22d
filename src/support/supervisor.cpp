#include "support/supervisor.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <span>
#include <thread>
#include <vector>

#include "support/fail.hpp"
#include "support/interrupt.hpp"
#include "support/parallel.hpp"
#include "support/platform.hpp"

namespace assay {

/// Each has cache lines of its own.
struct alignas(128) Watched::Slot {
    std::atomic<Activity> activity;
    std::atomic<bool> is_culprit;
    std::atomic<uint64_t> round;
    volatile uint64_t notes[std::tuple_size_v<ActivityNotes>];
};

namespace {

using Slot = Watched::Slot;
using Clock = std::chrono::steady_clock;

std::span<Slot> slots;
thread_local Slot* own_slot = nullptr;

void confess() {
    if (own_slot != nullptr) {
        own_slot->is_culprit = true;
    }
}

/// A handler needs a stack of its own to survive an overflow.
struct HandlerStack {
    std::vector<std::byte> bytes = std::vector<std::byte>(size_t{64} << 10);
    stack_t before{};

    HandlerStack() {
        const stack_t stack{.ss_sp = bytes.data(), .ss_size = bytes.size()};
        ::sigaltstack(&stack, &before);
    }
    HandlerStack(const HandlerStack&) = delete;
    HandlerStack& operator=(const HandlerStack&) = delete;
    ~HandlerStack() { ::sigaltstack(&before, nullptr); }
};

void become_child() {
    end_with_parent();
    struct sigaction action {};
    action.sa_handler = [](int signal) {
        confess();
        std::raise(signal);
    };
    action.sa_flags = SA_RESETHAND | SA_ONSTACK;
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP}) {
        ::sigaction(signal, &action, nullptr);
    }
    std::atexit(confess);
}

Incident incident_at(const Slot& slot, std::optional<int> status) {
    Incident incident{slot.activity, {}, status};
    std::copy_n(slot.notes, incident.notes.size(), incident.notes.begin());
    return incident;
}

class Supervisor {
public:
    Supervisor(pid_t child, std::chrono::duration<double> patience) : child_(child), patience_(patience) {}
    Supervisor(const Supervisor&) = delete;
    Supervisor& operator=(const Supervisor&) = delete;
    ~Supervisor() {
        if (!status_) {
            ::kill(child_, SIGKILL);
            ::waitpid(child_, nullptr, 0);
        }
    }

    std::variant<int, Incident> wait() {
        while (!has_ended()) {
            try {
                check_interrupt();
            } catch (const Error&) {
                if (!ends_when_asked()) {
                    throw;
                }
                break;
            }
            if (const Slot* stuck = stuck_slot()) {
                return incident_at(*stuck, std::nullopt);
            }
        }
        const Slot* suspect = nullptr;
        for (const Slot& slot : slots) {
            const bool is_calling = slot.activity == Activity::function;
            suspect = slot.is_culprit || (suspect == nullptr && is_calling) ? &slot : suspect;
        }
        if (suspect != nullptr) {
            return incident_at(*suspect, status_);
        }
        return *status_ >= 0 ? std::variant<int, Incident>(*status_) : Incident{.status = status_};
    }

private:
    struct Sighting {
        uint64_t round = 0;
        ActivityNotes notes{};
        Clock::time_point since = Clock::now();
    };

    bool has_ended() {
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
        if (int raw = 0; ::waitpid(child_, &raw, WNOHANG) == child_) {
            status_ = WIFEXITED(raw) ? WEXITSTATUS(raw) : -WTERMSIG(raw);
        }
        return status_.has_value();
    }

    bool ends_when_asked() {
        ::kill(child_, SIGTERM);
        for (const auto end = Clock::now() + std::chrono::seconds(1); Clock::now() < end && !has_ended();) {
        }
        return status_ >= 0;
    }

    const Slot* stuck_slot() {
        for (size_t index = 0; index < slots.size(); ++index) {
            const Incident now = incident_at(slots[index], std::nullopt);
            Sighting& last = sightings_[index];
            if (now.activity == Activity::none || slots[index].round != last.round || now.notes != last.notes) {
                last = {slots[index].round, now.notes};
            } else if (Clock::now() - last.since > patience_) {
                return &slots[index];
            }
        }
        return nullptr;
    }

    pid_t child_;
    std::chrono::duration<double> patience_;
    std::optional<int> status_;
    std::vector<Sighting> sightings_{slots.size()};
};

Slot* claim_slot(Activity activity) {
    thread_local Slot unwatched;
    thread_local size_t next = 0;
    if (slots.empty()) {
        return &unwatched;
    }
    thread_local const HandlerStack stack;
    for (Activity free = Activity::none; !slots[next].activity.compare_exchange_strong(free, activity);
         free = Activity::none) {
        next = (next + 1) % slots.size();
    }
    ++slots[next].round;
    return own_slot = &slots[next];
}

}  // namespace

Watched::Watched(Activity activity) : slot_(claim_slot(activity)) {}

Watched::~Watched() {
    own_slot = nullptr;
    slot_->activity = Activity::none;
}

volatile uint64_t* Watched::notes() const {
    return slot_->notes;
}

std::optional<std::variant<int, Incident>> supervise(std::chrono::duration<double> patience) {
    void* const memory =
        ::mmap(nullptr, thread_count() * sizeof(Slot), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    std::fflush(nullptr);
    const pid_t child = memory == MAP_FAILED ? -1 : ::fork();
    if (child < 0) {
        unsupported("cannot start a worker process: {}", system_reason());
    }
    slots = {static_cast<Slot*>(memory), thread_count()};
    if (child == 0) {
        become_child();
        return std::nullopt;
    }
    return Supervisor(child, patience).wait();
}

}  // namespace assay
