#pragma once

#include <string>

#include "jobs/recording/check.hpp"
#include "jobs/recording/record.hpp"

namespace assay {

std::string record_as_text(const RecordResult& result, const std::string& path);
std::string record_as_json(const RecordResult& result, const std::string& path);

/// The probes that did not agree, then the totals.
std::string check_as_text(const CheckReport& report);
std::string check_as_json(const CheckReport& report);

}  // namespace assay
