#pragma once

#include "jobs/run/register_run.hpp"

namespace assay {

/// A line a thread, then the 16-byte lines of the scratch buffers that are not zero.
std::string registers_as_text(const RegisterRun& run);

/// The keys of `run`'s JSON, and "scratch".
std::string registers_as_json(const RegisterRun& run);

}  // namespace assay
