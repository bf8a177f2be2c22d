#pragma once

#include <map>
#include <span>
#include <string_view>

#include "model/core/batch.hpp"

namespace assay::model {

/// Says who waits for what: threads that read memory again and again, and those at steps where threads meet.
/// The line is that of the first. `remark` follows, unless it is empty.
Error deadlock_in(const Batch& batch, std::span<const Look> looks, const std::map<size_t, LaneMask>& meetings,
                  std::string_view remark);

}  // namespace assay::model
