#pragma once

#include <map>

#include "fixtures/fixture.hpp"

namespace assay::capture {

/// The memory of the program's device.
class ProgramMemory {
public:
    virtual ~ProgramMemory() = default;

    /// No address outside these can be the device's. It is the whole span from the first to the last that counts.
    virtual DeviceSpan plausible_addresses() = 0;

    /// The allocation that has the address, if any. Throws an Error of kind `unsupported` for one on another device.
    virtual std::optional<DeviceSpan> allocation_at(DeviceAddress address) = 0;

    virtual void read(std::span<std::byte> to, DeviceAddress from) = 0;
};

/// Its regions are the module's variables; the writer adds the allocations.
struct CapturedLaunch : replay::LaunchRecord {
    uint64_t number = 0;
    DeviceInfo device;
    std::string cubin;
    std::string ptx;

    /// They change no result, so a replay does without them.
    std::map<std::string, std::string> other_attributes;
};

/// Writes one capture, in an order that leaves nothing that passes for more than it is.
class CaptureWriter {
public:
    /// Makes a new folder for it in `parent`, which only its owner can read.
    CaptureWriter(const std::string& parent, CapturedLaunch launch);

    [[nodiscard]] const std::string& folder() const { return folder_; }
    [[nodiscard]] uint64_t saved_bytes() const;

    /// Saves all that the arguments and the variables lead to.
    void save_inputs(ProgramMemory& memory);

    /// After `save_inputs`, one of these two.
    void save_outputs(ProgramMemory& memory);
    void save_fault(const std::string& message);

    /// Instead of all those, or after `save_inputs` has thrown.
    void save_refusal(const std::string& reason);

private:
    [[nodiscard]] std::string path(std::string_view name) const { return folder_ + "/" + std::string(name); }
    void follow_pointers(ProgramMemory& memory, std::span<const std::byte> bytes);
    [[nodiscard]] bool is_known(DeviceAddress address) const;
    void save_regions(ProgramMemory& memory, const char* index_name, bool follows_pointers);
    void save_record(const std::string& refusal) const;

    CapturedLaunch launch_;
    std::string folder_;
    std::optional<replay::ChunkWriter> chunks_;
    DeviceSpan plausible_;
    std::map<DeviceAddress, uint64_t> known_;  // The sizes of the regions.
};

}  // namespace assay::capture
