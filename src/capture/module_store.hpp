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

    /// What the program gave the driver for a new module or library: PTX, a cubin, a fatbin or its wrapper.
    void add_source(const void* handle, const void* image);

    /// The module is that library's.
    void share_source(const void* module, const void* library);

    /// The inputs of a link become the sources of any module that is loaded from its result.
    void add_link_input(const void* link, std::string_view image);
    void finish_link(const void* link, std::string_view cubin);
    void forget_link(const void* link);

    /// The driver made that cubin of this module.
    void associate(const void* module, uint32_t id);

    /// All that may be the code of a kernel of that module, and of its library if it is known. Mostly that is one.
    [[nodiscard]] std::vector<std::string> cubins_with(const void* module, const void* library,
                                                       const std::string& kernel, unsigned architecture) const;

    [[nodiscard]] std::optional<std::string> ptx_with(const void* module, const void* library,
                                                      const std::string& kernel, unsigned architecture) const;

private:
    /// In the file, or for a wrapper still in the program's memory.
    struct Stored {
        uint64_t offset = 0;
        size_t bytes = 0;
        const void* wrapper = nullptr;

        bool operator==(const Stored&) const = default;
    };

    struct Source {
        Stored image;
        std::vector<Stored> linked;
    };

    Stored store(std::string_view bytes);
    [[nodiscard]] std::string fetch(const Stored& stored) const;
    [[nodiscard]] const Source* source_of(const void* module, const void* library) const;

    mutable std::mutex mutex_;
    Descriptor file_;
    uint64_t size_ = 0;
    std::map<uint32_t, Stored> cubins_;
    std::map<const void*, Source> sources_;
    std::map<const void*, uint32_t> ids_;
    std::map<const void*, std::vector<Stored>> open_links_;
    std::map<std::string, std::vector<Stored>> finished_links_;  // By the hash of the cubin.
};

}  // namespace assay::capture
