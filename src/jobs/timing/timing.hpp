#pragma once

#include "lang/chain.hpp"

namespace assay {

/// Throws an Error for a model, and if the compiler does not keep the chain of copies whole.
Timing time_snippet(const std::shared_ptr<Device>& device, const Snippet& snippet, const TimingOptions& options);

}  // namespace assay
