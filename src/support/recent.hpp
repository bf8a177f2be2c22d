#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

/// The few values that were used last, by key.
template <typename Value>
class Recent {
public:
    explicit Recent(size_t capacity) : capacity_(capacity) {}

    std::optional<Value> find(std::string_view key) {
        const auto found = std::ranges::find(entries_, key, &Entry::key);
        if (found == entries_.end()) {
            return std::nullopt;
        }
        std::rotate(entries_.begin(), found, found + 1);
        return entries_.front().value;
    }

    /// Replaces any value of that key.
    void add(std::string key, Value value) {
        std::erase_if(entries_, [&](const Entry& entry) { return entry.key == key; });
        if (entries_.size() == capacity_) {
            entries_.pop_back();
        }
        entries_.insert(entries_.begin(), Entry{std::move(key), std::move(value)});
    }

private:
    struct Entry {
        std::string key;
        Value value;
    };

    size_t capacity_;
    std::vector<Entry> entries_;
};

}  // namespace assay
