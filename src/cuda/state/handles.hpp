#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "cuda/state/refusal.hpp"

namespace assay::libcuda {

/// Owns what the caller holds by address, so that one that is stale or made up is refused. Threads may share one.
/// Releasing a thing may wait for the device, so that happens outside the lock.
template <typename Value>
class Handles {
public:
    static Value* add(const std::shared_ptr<Value>& value) {
        const std::lock_guard lock(all().mutex_);
        return (all().values_[value.get()] = value).get();
    }

    /// Null for one that is not known.
    static std::shared_ptr<Value> look_up(const void* handle) {
        const std::lock_guard lock(all().mutex_);
        const auto found = all().values_.find(handle);
        return found == all().values_.end() ? nullptr : found->second;
    }

    static std::shared_ptr<Value> find(const void* handle, Code if_unknown = Code::invalid_handle) {
        std::shared_ptr<Value> found = look_up(handle);
        if (!found) {
            refuse(if_unknown, "{} is not something that this call can take; it may have been released", handle);
        }
        return found;
    }

    static void remove(const void* handle, Code if_unknown = Code::invalid_handle) {
        find(handle, if_unknown);
        forget(handle);
    }

    /// It need not be known.
    static void forget(const void* handle) {
        typename Values::node_type last;
        const std::lock_guard lock(all().mutex_);
        last = all().values_.extract(handle);
    }

    template <typename Visit>
    static void for_each(const Visit& visit) {
        const std::lock_guard lock(all().mutex_);
        for (const auto& entry : all().values_) {
            visit(*entry.second);
        }
    }

    /// Returns those for which it is true.
    template <typename Test>
    static std::vector<std::shared_ptr<Value>> remove_if(const Test& is_gone) {
        std::vector<std::shared_ptr<Value>> gone;
        const std::lock_guard lock(all().mutex_);
        std::erase_if(all().values_,
                      [&](const auto& entry) { return is_gone(*entry.second) && gone.emplace_back(entry.second); });
        return gone;
    }

private:
    using Values = std::unordered_map<const void*, std::shared_ptr<Value>>;

    static Handles& all() {
        static auto* const handles = new Handles;  // Never destroyed: static objects of the caller's may outlive it.
        return *handles;
    }

    std::mutex mutex_;
    Values values_;
};

/// A number that no other thing of this process has. It is never 0.
inline uint64_t new_id() {
    static std::atomic<uint64_t> latest = 0;
    return ++latest;
}

}  // namespace assay::libcuda
