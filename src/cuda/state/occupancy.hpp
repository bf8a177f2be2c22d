#pragma once

#include "cuda/state/function.hpp"

namespace assay::libcuda {

/// The groups that one multiprocessor holds at once.
int groups_per_multiprocessor(const Function& function, uint64_t threads, size_t dynamic_shared_bytes);

/// The same with all of its shared memory, whatever share the function prefers.
int most_groups_per_multiprocessor(const Function& function, uint64_t threads, size_t dynamic_shared_bytes);

/// The clusters that the card holds at once.
int resident_clusters(const Function& function, const LaunchShape& shape, uint64_t groups_per_cluster);

uint64_t resident_groups(const Function& function, const LaunchShape& shape);

/// The most that each of so many groups on a multiprocessor may ask for.
size_t available_shared_bytes(const Function& function, int groups, int threads);

}  // namespace assay::libcuda
