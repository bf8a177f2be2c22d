#pragma once

#include <optional>
#include <string>
#include <vector>

#include "assay/diff.hpp"
#include "jobs/recording/suite.hpp"

namespace assay {

/// What a device answered to one probe. docs/formats.md describes the file.
struct ProbeRecord {
    ProbeSpec spec;
    std::optional<std::string> error;  ///< Why there is no answer; the rest is then empty.

    std::string code_sha256;     ///< The first 16 digits, of the snippet in its wrapper.
    uint64_t sample_digest = 0;  ///< Of all the sample's rows.
    std::string kept;            ///< The outputs of its first rows: column after column, little-endian.

    /// The sweep is cut into ranges, and each range into `phases.size()` equal cells, or one if there are no phases.
    /// A range's digest sums its cells; a phase's sums the cells at that place in every range.
    uint64_t range_rows = 0;
    std::vector<uint64_t> ranges;
    std::vector<uint64_t> phases;

    [[nodiscard]] size_t cells_per_range() const { return phases.empty() ? 1 : phases.size(); }
    [[nodiscard]] uint64_t cell_rows() const { return range_rows / cells_per_range(); }
};

struct Recording {
    static constexpr int format_version = 1;
    static constexpr size_t largest_bytes = size_t{1} << 30;

    DeviceInfo device;
    std::string assay_version;
    std::string suite_sha256;
    std::vector<ProbeRecord> probes;

    /// A shard takes its turns of the probes.
    struct Part {
        Shard shard;
        uint64_t all_probes = 0;
        std::string names_sha256;  ///< Of all the probes.
    };
    std::optional<Part> part;
};

Recording read_recording(const std::string& path);

/// The bytes of the file.
std::string encode_recording(const Recording& recording);

/// The lines of which that is made.
std::string encode_header(const Recording& recording, size_t probes);
std::string encode_record(const ProbeRecord& record);
ProbeRecord decode_record(std::string_view line);

}  // namespace assay
