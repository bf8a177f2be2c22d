#pragma once

#include "replay/fixture.hpp"

namespace assay::replay {

/// A launch to be saved as a plain fixture. Its memory is borrowed.
class FixtureDraft {
public:
    FixtureDraft(std::string kernel, LaunchShape shape) : kernel_(std::move(kernel)), shape_(shape) {}

    /// They are numbered from 0.
    void add_allocation(std::string_view bytes) { allocations_.push_back(bytes); }

    // Each adds the kernel's next parameter.
    void add_pointer(uint32_t allocation);
    void add_value(std::string_view bytes, size_t alignment);

    /// The folder appears whole or not at all. Throws an Error if it exists and is not empty.
    void save(const std::string& folder) const;

private:
    [[nodiscard]] std::string manifest() const;

    std::string kernel_;
    LaunchShape shape_;
    std::string arguments_;
    std::vector<std::string_view> allocations_;
    std::vector<BufferPointer> pointers_;
};

}  // namespace assay::replay
