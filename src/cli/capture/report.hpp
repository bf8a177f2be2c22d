#pragma once

#include <string>
#include <vector>

#include "support/files.hpp"

namespace assay {

struct CaptureLog {
    bool has_started = false;
    std::vector<std::string> captures;
    uint64_t captured_bytes = 0;
    std::vector<std::string> warnings;
};

/// Reads the injected library's log, and writes the launches in it as they come. JSON has the rest of the log too.
CaptureLog report_capture(const std::string& log_path, bool as_json, OutputFile& out);

}  // namespace assay
