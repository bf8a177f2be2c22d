#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "support/descriptor.hpp"

namespace assay::capture {

/// The code that the program has loaded. The driver lends a cubin only for a moment, so a copy waits in a file with no
/// name. Threads may share one.
class ModuleStore {
public:
    /// The copies go in `folder`, or in memory where its file system cannot hide a file.
    explicit ModuleStore(const std::string& folder);

    void add_cubin(uint32_t id, std::string_view cubin);
    void remove_cubin(uint32_t id);

    /// What the program gave the driver for a module or library: PTX, a cubin, a fatbin or its wrapper.
    void add_source(const void* handle, const void* image);

    /// The driver made that cubin of this module.
    void associate(const void* module, uint32_t id);

    /// The module's own cubin if that is known, else all that have the kernel, the newest first.
    [[nodiscard]] std::vector<std::string> cubins_with(const void* module, const std::string& kernel) const;

    /// From the source of the first of `handles` that has any.
    [[nodiscard]] std::optional<std::string> ptx_with(std::initializer_list<const void*> handles,
                                                      const std::string& kernel, unsigned architecture) const;

private:
    /// In the file, or for a wrapper still in the program's memory.
    struct Stored {
        uint64_t offset = 0;
        size_t bytes = 0;
        const void* wrapper = nullptr;
    };

    Stored store(std::string_view bytes);
    [[nodiscard]] std::string fetch(const Stored& stored) const;

    mutable std::mutex mutex_;
    Descriptor file_;
    uint64_t size_ = 0;
    std::map<uint32_t, Stored> cubins_;
    std::map<const void*, Stored> sources_;
    std::map<const void*, uint32_t> ids_;
};

}  // namespace assay::capture
