#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jobs/recording/check.hpp"
#include "jobs/recording/record.hpp"

namespace assay {

/// What `record` and `check` share.
struct SuiteRequest {
    std::string device;
    Seconds timeout = default_timeout;
    unsigned jobs = 0;
    std::vector<std::string> only;  ///< Patterns for the probes' names, as for files.
};

Suite selected_suite(const SuiteRequest& request, const std::string& path);

struct RecordRequest : SuiteRequest {
    std::string suite;
    std::string output;
    bool force = false;
    std::optional<Shard> shard;
};

RecordResult record(const RecordRequest& request, const Progress& progress);

struct CheckRequest : SuiteRequest {
    std::string recording;
    std::optional<uint64_t> ranges;
    uint64_t seed = 0;
    std::string state;
    bool force = false;
};

CheckReport check(const CheckRequest& request, const Progress& progress);

}  // namespace assay
