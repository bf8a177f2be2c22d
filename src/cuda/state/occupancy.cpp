#include "cuda/state/occupancy.hpp"

#include <algorithm>

#include "cuda/state/card.hpp"
#include "model/nvidia/hopper.hpp"
#include "runtime/launch.hpp"

namespace assay::libcuda {
namespace {

using model::nvidia::multiprocessors;

/// The smallest that has the share that the function prefers, and room for one group.
size_t carve_out_for(const Function& function, size_t bytes_per_group) {
    constexpr size_t kib = 1024;
    const size_t largest = card::carve_outs.back() * kib;
    const int percent = function.get(Function::carve_out_percent);
    const size_t wanted = std::max(percent < 0 ? largest : largest * percent / 100, bytes_per_group);
    const auto* const found = std::ranges::lower_bound(card::carve_outs, divide_up(wanted, kib));
    return found == card::carve_outs.end() ? largest : *found * kib;
}

}  // namespace

int most_groups_per_multiprocessor(const Function& function, uint64_t threads, size_t dynamic_shared_bytes) {
    if (threads == 0) {
        bad_input("a group must have threads");
    }
    if (threads > largest_group ||
        dynamic_shared_bytes > static_cast<size_t>(function.get(Function::most_dynamic_shared_bytes))) {
        return 0;
    }
    const uint64_t bytes = function.signature().static_shared_bytes + dynamic_shared_bytes;
    const LaunchShape shape{.group = {static_cast<uint32_t>(threads)}};
    return static_cast<int>(model::nvidia::resident_groups(shape, bytes, function.get(Function::registers)) /
                            multiprocessors);
}

int groups_per_multiprocessor(const Function& function, uint64_t threads, size_t dynamic_shared_bytes) {
    const int most = most_groups_per_multiprocessor(function, threads, dynamic_shared_bytes);
    const uint64_t bytes =
        model::nvidia::allocated_shared_bytes(function.signature().static_shared_bytes + dynamic_shared_bytes);
    return most == 0 ? 0 : std::min(most, static_cast<int>(carve_out_for(function, bytes) / bytes));
}

int resident_clusters(const Function& function, const LaunchShape& shape, uint64_t groups_per_cluster) {
    constexpr int most_groups_in_clusters = 8;
    const int each =
        std::min(groups_per_multiprocessor(function, shape.group.count(), shape.shared_bytes), most_groups_in_clusters);
    const auto size = static_cast<int>(groups_per_cluster);
    int clusters = 0;
    for (const int hosts : card::cluster_hosts) {
        clusters += hosts >= size ? hosts * each / size : 0;
    }
    return clusters;
}

uint64_t resident_groups(const Function& function, const LaunchShape& shape) {
    if (const uint64_t size = shape.grouping.cluster.value_or(Dim3{}).count(); size > 1) {
        return size * resident_clusters(function, shape, size);
    }
    return uint64_t{multiprocessors} * groups_per_multiprocessor(function, shape.group.count(), shape.shared_bytes);
}

// Like NVIDIA's driver, this leaves out the part that the chip reserves for each group.
size_t available_shared_bytes(const Function& function, int groups, int threads) {
    if (groups <= 0 || threads <= 0 || groups_per_multiprocessor(function, threads, 0) < groups) {
        bad_input("a multiprocessor cannot hold {} groups of {} threads", groups, threads);
    }
    const size_t fixed = function.signature().static_shared_bytes;
    const size_t share = carve_out_for(function, model::nvidia::allocated_shared_bytes(fixed)) / groups;
    return std::min<size_t>(share - fixed, function.get(Function::most_dynamic_shared_bytes));
}

}  // namespace assay::libcuda
