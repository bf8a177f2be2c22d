#pragma once

#include <cstdint>
#include <functional>

namespace assay {

/// The number of threads that `parallel_for` uses: ASSAY_THREADS, else one a core.
unsigned thread_count();

/// Calls `body(task, thread)` for each task below `tasks`, started in rising order; `thread` is below
/// `thread_count()` and is not shared by two calls at a time. After an exception no further task starts, and that
/// of the lowest task is thrown. Inside another `parallel_for`, it runs on the calling thread alone.
void parallel_for(uint64_t tasks, const std::function<void(uint64_t task, unsigned thread)>& body);

}  // namespace assay
