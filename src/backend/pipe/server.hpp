#pragma once

#include "backend/pipe/connection.hpp"

namespace assay::pipe {

/// Answers requests until the input ends. A message that cannot be read to its end is an Error; any other failure is
/// a reply. `timeout` is for an execute that sets none.
void serve(Connection& client, std::shared_ptr<Device> device, Seconds timeout);

/// For a server whose device did not open. Returns whether the client began with a hello, and so was told why.
bool refuse(Connection& client, const Error& reason);

}  // namespace assay::pipe
