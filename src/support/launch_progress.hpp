#pragma once

#include <cstdint>
#include <functional>

namespace assay {

/// Gets the groups that have ended, and their number in all. It is called by one thread at a time, and last with the
/// two equal.
using LaunchObserver = std::function<void(uint64_t done, uint64_t total)>;

/// For all the launches of this process that take long on a model. An empty one ends that.
void observe_launches(LaunchObserver observer);

void tell_launch_observer(uint64_t done, uint64_t total);

}  // namespace assay
