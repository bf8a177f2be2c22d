#pragma once

namespace assay::worker {

/// The worker's main function. It returns, or ends the process, when the parent has gone.
int serve();

}  // namespace assay::worker
