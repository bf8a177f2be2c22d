#pragma once

#include <memory>

#include "lang/chain.hpp"

namespace assay::ptx {

std::unique_ptr<Chain> make_chain(const std::shared_ptr<Device>& device, const Snippet& snippet,
                                  const TimingOptions& options);

}  // namespace assay::ptx
