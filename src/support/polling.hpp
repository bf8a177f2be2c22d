#pragma once

#include <chrono>
#include <functional>

namespace assay {

/// Asks `is_done` until it is true, or the time is up. Returns the last answer.
bool poll_for(std::chrono::duration<double> patience, const std::function<bool()>& is_done);

}  // namespace assay
