#pragma once

#include "jobs/recording/many_probes.hpp"
#include "jobs/recording/recording.hpp"

namespace assay {

/// An Error of the probe's own becomes the record's `error`.
ProbeRecord record_probe(const ProbeSpec& spec, const std::shared_ptr<Device>& device, Seconds timeout);

struct RecordResult {
    Recording recording;
    size_t resumed_probes = 0;
};

/// Records a suite to `path`. Until that is whole, the finished probes are kept in PATH.partial, from which a later
/// call goes on. Without `force`, an existing recording, or a partial one of other work, is an Error.
RecordResult record(Suite suite, const std::string& path, bool force, const JobOptions& options,
                    std::optional<Shard> shard = {});

}  // namespace assay
