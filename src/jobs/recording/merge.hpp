#pragma once

#include "jobs/recording/recording.hpp"

namespace assay {

/// The recording that one run would have given. Throws an Error unless the files are each part of one job, once.
Recording merge_recordings(const std::vector<std::string>& paths);

}  // namespace assay
