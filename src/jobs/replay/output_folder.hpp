#pragma once

#include <filesystem>

#include "fixtures/fixture.hpp"

namespace assay::replay {

/// A folder whose alloc-ID.bin files are those of one run: the last that was committed. Other files in it stay.
class OutputFolder {
public:
    /// Makes it if need be. Refuses a fixture.
    explicit OutputFolder(const std::string& folder);
    OutputFolder(const OutputFolder&) = delete;
    OutputFolder& operator=(const OutputFolder&) = delete;
    ~OutputFolder();

    /// Where to write the region until `commit`.
    [[nodiscard]] std::string draft_of(const Region& region) const { return draft_ / region.file_name(); }

    void commit();

private:
    [[nodiscard]] std::vector<std::filesystem::path> earlier_files() const;
    void check(const std::error_code& failure) const;

    std::filesystem::path folder_;
    std::filesystem::path draft_;
};

}  // namespace assay::replay
