#pragma once

#include <functional>

namespace assay {

/// Calls `work(0)` on this thread, and `work(1)` to `work(helpers)` on others, and returns when all have ended.
/// A helper that has not started by the time `work(0)` ends is left out, as is one that the system will not give.
/// `work` must not throw. The helpers wait for later calls, and threads may call it at once.
void run_with_helpers(unsigned helpers, const std::function<void(unsigned)>& work);

}  // namespace assay
