#pragma once

#include "backend/pipe/connection.hpp"
#include "backend/pipe/route.hpp"
#include "support/process.hpp"

namespace assay::pipe {

/// A running server. Its standard error is this program's.
class ServerProcess {
public:
    explicit ServerProcess(const Route& route);

    [[nodiscard]] Connection& connection() { return connection_; }
    [[nodiscard]] bool is_inherited() const { return process_.is_inherited(); }

    /// Ends its input, and gives it a moment to leave. Returns how it did, such as "exited with status 1".
    std::string dismiss();

private:
    struct Pipes;

    ServerProcess(const Route& route, Pipes pipes);

    Connection connection_;
    Process process_;
};

}  // namespace assay::pipe
