#include "support/launch_progress.hpp"

#include <mutex>
#include <utility>

namespace assay {
namespace {

struct Observation {
    std::mutex mutex;
    LaunchObserver observer;
};

Observation& observation() {
    static auto& only = *new Observation;  // Streams may outlive statics.
    return only;
}

}  // namespace

void observe_launches(LaunchObserver observer) {
    const std::lock_guard lock(observation().mutex);
    observation().observer = std::move(observer);
}

void tell_launch_observer(uint64_t done, uint64_t total) {
    const std::lock_guard lock(observation().mutex);
    if (observation().observer) {
        observation().observer(done, total);
    }
}

}  // namespace assay
