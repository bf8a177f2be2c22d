#pragma once

#include "model/rdna/batch.hpp"

namespace assay::model::rdna {

enum class Space : uint8_t { global, lds, stack, flat };

/// Turns a run's addresses into the host's, and throws a fault for any access that leaves its memory.
class Spaces {
public:
    Spaces(const Run& run, Space space, bool writes) : run_(run), space_(space), writes_(writes) {}

    std::byte* reach(uint64_t address, size_t bytes, size_t lane) {
        if (region_ != nullptr && region_->holds(address, bytes)) {
            return region_->at(address);
        }
        return find(address, bytes, lane);
    }

    /// Null unless global memory has all of it.
    [[nodiscard]] std::byte* try_global(uint64_t address, size_t bytes) const;

    [[noreturn]] void throw_misaligned(uint64_t address, size_t bytes, size_t lane) const;

private:
    std::byte* find(uint64_t address, size_t bytes, size_t lane);
    [[nodiscard]] std::string thread_of(size_t lane) const;

    const Run& run_;
    Space space_;
    bool writes_;
    const Region* region_ = nullptr;  // The last one that was reached.
};

}  // namespace assay::model::rdna
